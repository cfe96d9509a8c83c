import { lstatSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import JSON5 from "json5";
import { expect, test } from "vitest";
import { ConfigEditor } from "../src/config/editor.ts";
import { withoutValueInText, withValueInText } from "../src/config/json-edit.ts";
import { configJsonSchema, schemaFile } from "../src/config/json-schema.ts";
import { loadSettings } from "../src/config/load.ts";
import { findProfile } from "../src/config/profile.ts";
import { valueAt } from "../src/config/setting-tree.ts";
import { put, scratch } from "./support/files.ts";
import { createMachine } from "./support/newcomer.ts";

function edit(text) {
  const profile = findProfile({ ROOST_HOME: scratch() });
  if (text !== undefined) put(profile.config, text);
  const editor = new ConfigEditor(profile, { ROOST_KEYCHAIN: "off" });
  return {
    profile,
    editor,
    text: () => readFileSync(profile.config, "utf8"),
    load: (env = {}) => loadSettings(profile.config, env),
  };
}

test("an edit keeps comments, line endings and the user's own style", () => {
  const lines = (...all) => all.join("\r\n");
  const { editor, text } = edit(
    lines(
      "\ufeff// mine",
      "{",
      "\tmodel: {",
      "\t\tname: 'a' // cheap",
      "\t},",
      '\t"reply.emoji": "OK", /* why */',
      '\t"access": "full",',
      "}",
      "",
    ),
  );
  editor.set("model.maxSteps", "5");
  editor.set("reply.emoji", "OnIt");
  editor.unset("access");
  editor.set("language", "en");
  expect(text()).toBe(
    lines(
      "// mine",
      "{",
      "\tmodel: {",
      "\t\tname: 'a', // cheap",
      '\t\t"maxSteps": 5',
      "\t},",
      '\t"reply.emoji": "OnIt", /* why */',
      '\t"language": "en",',
      "}",
      "",
    ),
  );
});

test("any series of edits leaves valid text, with the right values and every comment", () => {
  const starts = [
    "{}",
    "{ /*1*/ }",
    "{ // 1\n}",
    '{"a":{"x":1/*1*/},/*2*/"b":{} // 3\n,}',
    "/*1*/{a:{x:1,x:2,},\r\n// 2\r\na:{y:'😀'}}",
  ];
  const step = fc.tuple(
    fc.constantFrom("a", "b", "c"),
    fc.constantFrom("x", "y"),
    fc.option(fc.oneof(fc.string(), fc.array(fc.nat()))),
  );
  const comments = (text) => text.match(/\/\*\d\*\/|\/\/ \d/g);
  const property = fc.property(fc.constantFrom(...starts), fc.array(step), (start, steps) => {
    const end = steps.reduce((text, [group, key, value]) => {
      const next = value === null ? withoutValueInText(text, [group, key]) : withValueInText(text, [group, key], value);
      const at = (source, path) => valueAt(JSON5.parse(source), path);
      expect(at(next, [group, key])).toEqual(value ?? undefined);
      const sibling = [group, key === "x" ? "y" : "x"];
      expect(at(next, sibling)).toEqual(at(text, sibling));
      return next;
    }, start);
    expect(comments(end)).toEqual(comments(start));
  });
  fc.assert(property, { seed: 9, numRuns: 60 });
});

test.each([
  ["model.name", "123", "123"],
  ["reply.streaming", "no", false],
  ["groups.keywords", "甲，乙", ["甲", "乙"]],
  ["allow.hosts", "a.com,*.b.com", ["a.com", "*.b.com"]],
  ["allow.folders", '["/a,b"]', ["/a,b"]],
  ["model.params.temperature", "0.5", 0.5],
  ["workspaces.api.path", "/srv/api", "/srv/api"],
])("%s takes %s", (key, typed, value) => {
  const { editor, load } = edit();
  editor.set(key, typed);
  expect(valueAt(load(), key.split("."))).toEqual(value);
});

test.each([
  ["modle.name", "a", /unknown setting "modle"/],
  ["ROOST_MODEL", "a", /Its name is "model\.name"/],
  ["model", "{}", /is a group/],
  ["access", "all", /"access" must be one of: read-only/],
  ["agent", "cluade", /"agent" must be one of: builtin, claude/],
  ["model.maxSteps", "0", /must be at least 1/],
  ["allow.hosts", "http://a", /must be a host name/],
  ["model.name.first", "a", /"model\.name" is wrong/],
  ["model.params.__proto__", "1", /is wrong/],
])("%s = %s is refused, and the file stays", (key, typed, expected) => {
  const { editor, text } = edit("{ }");
  expect(() => editor.set(key, typed)).toThrow(expected);
  expect(text()).toBe("{ }");
});

test("a record that the file holds can be extended, and a misspelt key removed", () => {
  const { editor, load } = edit('{"acess": 1, "workspaces": {"api": {"path": "/a"}}}');
  editor.set("workspaces.api.launcher", '["ssh", "build"]');
  expect(() => editor.set("workspaces.api.launcher.0", "rsh")).toThrow("as a whole");
  expect(editor.unset("acess")).toBe(true);
  expect(load().workspaces).toEqual({ api: { path: "/a", launcher: ["ssh", "build"] } });
});

test("a secret leaves the file for the store, and stays paired with its server", () => {
  const { editor, text, load, profile } = edit();
  const linked = put(join(profile.home, "dotfiles.json"), '{"model": {"baseUrl": "https://mine/v1", "apiKey": "old"}}');
  put(join(profile.folder, "secrets.json"), "{}");
  symlinkSync(linked, profile.config);
  editor.set("model.apiKey", "sk-new");
  expect([text(), lstatSync(profile.config).isSymbolicLink()]).toEqual([
    '{"model": {"baseUrl": "https://mine/v1"}}',
    true,
  ]);
  expect(load({ OPENAI_API_KEY: "sk-for-another" }).model.apiKey).toBe("sk-new");
  editor.unset("model.apiKey");
  expect(load().model.apiKey).toBeUndefined();
});

test("config shows where each value comes from, and never a secret", async () => {
  const { type, profile } = await createMachine({ config: { access: "full" } });
  const [piped, overruled] = [
    await type(["config", "set", "app.secret"], { input: "hunter2-hunter2\n" }),
    await type(["config", "set", "model.name", "x"]),
  ];
  expect(piped.stdout).toBe(`Saved app.secret in ${join(profile.folder, "secrets.json")}.`);
  expect(overruled.stderr).toContain("ROOST_MODEL is set in this shell");
  const { stdout } = await type(["config", "list"]);
  for (const row of [
    /^access +config\.json +full$/m,
    /^model\.name +\$ROOST_MODEL +chat$/m,
    /^app\.secret +secrets\.json +\[secret\]$/m,
    /^midRun +default +queue$/m,
  ])
    expect(stdout).toMatch(row);
  expect(stdout).not.toMatch(/hunter2|sk-test/);
});

// `npm test -- -u` rewrites the file.
test("the published schema is that of the settings", async () => {
  await expect(`${JSON.stringify(configJsonSchema(), null, 2)}\n`).toMatchFileSnapshot(schemaFile());
});
