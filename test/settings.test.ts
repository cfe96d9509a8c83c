import { readFileSync, symlinkSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { prepareFolders } from "../src/config/folders.ts";
import { loadSettings } from "../src/config/load.ts";
import { resolveModels } from "../src/config/models.ts";
import { packagePath } from "../src/config/package.ts";
import { findProfile } from "../src/config/profile.ts";
import { declaredSettings, valueAt } from "../src/config/setting-tree.ts";
import { put, scratch } from "./support/files.ts";

const load = (text, env = {}) => loadSettings(put(join(scratch(), "config.json"), text), env);

test("the environment wins over the file, and an empty variable is unset", () => {
  const env = { ROOST_MODEL: " b\r", ROOST_ACCESS: "", OPENAI_BASE_URL: "https://example.com/v4/chat/completions" };
  expect(load('{"model":{"name":"a","maxSteps":5},"access":"read-only"}', env)).toMatchObject({
    access: "read-only",
    model: { name: "b", maxSteps: 5, baseUrl: "https://example.com/v4" },
    cleanup: { retentionDays: 7 },
  });
});

test("a key and its server stay a pair, and a key may be written with dots", () => {
  const file = '{"model.baseUrl":"https://mine.example/v1","model":{"apiKey":"mine"}}';
  expect(load(file, { OPENAI_API_KEY: "shell" }).model).toMatchObject({ apiKey: "mine" });
  expect(load(file, { OPENAI_BASE_URL: "https://shell.example" }).model.baseUrl).toBe("https://mine.example/v1");
  expect(load(file, { OPENAI_API_KEY: "shell", OPENAI_BASE_URL: "https://shell.example" }).model).toMatchObject({
    apiKey: "shell",
    baseUrl: "https://shell.example",
  });
});

test("a file as people save it reads the same as a clean one", () => {
  expect(load('\ufeff{\r\n  // mine\r\n  "model": { "name": "a", "maxSteps": "5", },\r\n}\r\n')).toEqual(
    load('{"model":{"name":"a","maxSteps":5}}'),
  );
  expect(load("")).toEqual(load("{}"));
});

test.each([
  ['{"modle":{}}', {}, /unknown setting "modle"\. Use one of: .*model/],
  ['{"model":{"key":"x"}}', {}, /unknown setting "model\.key"\. Use one of: name, baseUrl, apiKey/],
  ['{"model":"a"}', { ROOST_MODEL: "b" }, /"model" is wrong.*expected object/],
  ['{"model":{"maxSteps":0}}', {}, /"model\.maxSteps" must be at least 1/],
  ['{"cleanup":{"schedule":"daily"}}', {}, /"cleanup\.schedule" must be a cron expression/],
  ['{\n"access" "full"}', {}, /line 2: not valid JSON/],
  ["[]", {}, /one JSON object/],
  [Buffer.from("\ufeff{}", "utf16le"), {}, /saved as UTF-8/],
  ["{}", { ROOST_ACCESS: "all" }, /^ROOST_ACCESS must be one of: read-only, workspace, full$/],
  ["{}", { OPENAI_BASE_URL: "example.com" }, /^OPENAI_BASE_URL must be a URL/],
  [
    "{}",
    { OPENAI_API_KEY: "Bearer sk-1" },
    /^OPENAI_API_KEY must be the key alone, with no spaces or non-ASCII characters$/,
  ],
  ["{}", { FEISHU_IMG_RETENTION_DAYS: "-1" }, /must not be negative/],
])("%s with %o is refused by name", (text, env, expected) => {
  expect(() => load(text, env)).toThrow(expected);
});

test("the chat model's key goes to no other server", () => {
  const models = (more) => resolveModels(load(JSON.stringify({ model: { name: "a", apiKey: "chat-key" }, ...more })));
  const image = { name: "i", baseUrl: "https://api.siliconflow.cn/v1" };
  expect(models({ vision: { name: "v" } }).vision.apiKey).toBe("chat-key");
  expect(() => models({ image })).toThrow('Set "image.apiKey"');
  expect(models({ image: { ...image, apiKey: "own" } }).image).toMatchObject({ apiKey: "own", api: "siliconflow" });
});

test("an overly broad workspace is refused, whichever way it is named", () => {
  const folder = scratch();
  const profile = findProfile({ ROOST_HOME: join(folder, "a/state") });
  const prepare = (config) => () => prepareFolders(profile, load(JSON.stringify(config)), {});
  symlinkSync(homedir(), join(folder, "link"));
  const broad = [
    "/",
    "~",
    "~/x/..",
    join(folder, "link"),
    tmpdir(),
    "/etc/x",
    "/usr",
    "~/.ssh/x",
    join(folder, "a"),
    profile.folder,
  ];
  for (const workspace of broad) expect(prepare({ workspace }), workspace).toThrow("Point ROOST_WORKSPACE");
  const workspace = join(folder, "work");
  expect(prepare({ workspace, allow: { folders: ["~"] } })).toThrow('Point "allow.folders"');
  expect(prepare({ workspace })().workspace).toBe(workspace);
});

// `npm test -- -u` rewrites the table.
test("docs/settings.md lists the settings as they are declared", async () => {
  const defaults = load("{}");
  const code = (text) => (text === undefined ? "" : `\`${text}\``);
  const rows = declaredSettings().map(({ path, env, about, inChat }) => {
    return `| ${code(path.join("."))} | ${code(env)} | ${code(JSON.stringify(valueAt(defaults, path)))} | ${about}${inChat ? " 💬" : ""} |`;
  });
  const page = packagePath("docs/settings.md");
  const table = /(?<=\| Key \| Variable \| Default \| Meaning \|\n\|---\|---\|---\|---\|\n)(\|.*\n)*/;
  expect(readFileSync(page, "utf8")).toMatch(table);
  await expect(readFileSync(page, "utf8").replace(table, () => `${rows.join("\n")}\n`)).toMatchFileSnapshot(page);
});
