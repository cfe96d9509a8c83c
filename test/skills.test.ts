import { existsSync, mkdirSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { execaSync } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { builtinAgent } from "../src/agents/builtin/agent.ts";
import { LarkCli } from "../src/lark/cli/program.ts";
import { sendJson, serveOnLoopback } from "../src/simulator/loopback.ts";
import { addSkill, removeSkill } from "../src/skills/install.ts";
import { LarkSkills } from "../src/skills/lark.ts";
import { searchIndex } from "../src/skills/search.ts";
import { parseSource } from "../src/skills/source.ts";
import { summaryOf } from "../src/skills/summary.ts";
import { fileTools } from "../src/tools/files.ts";
import { put, scratch } from "./support/files.ts";
import { REAL_CLI } from "./support/lark-cli.ts";
import { call, question, startModel, steps } from "./support/model.ts";
import { AS_MEMBER, IN_GROUP, openHome, skillFile } from "./support/outfit.ts";
import { commit } from "./support/repository.ts";

test("front matter is read as people write it", () => {
  const description = "Use when: asked";
  for (const text of [
    "---\ndescription: Use when: asked\n---\nBody",
    '\n--- \nDescription: "Use when: asked"\n---\t\nBody',
    "---\ndescription: >-\n  Use when:\n  asked\nmetadata:\n  description: other\n...\n",
    "---\nname: [odd\ndescription: |\n\tUse when:\n\tasked\n---",
    "---\ndescription：Use when: asked\n---",
    "---\n---\n# Title\n\nUse when: asked",
    "# Title\nUse when: asked\n\n---\nname: no\n---",
  ])
    expect(summaryOf(text).description, text).toBe(description);
  expect(summaryOf("---\nname: 007\ndescription: *Very* good\n---")).toEqual({
    name: "007",
    description: "*Very* good",
  });
  expect(() => summaryOf("---\nname: a\nBody")).toThrow("no closing ---");
});

test("the prompt holds the personal files in order, and only for the owner in a direct chat", async () => {
  const { profile, workspace, turn, once } = openHome();
  for (const name of ["SYSTEM", "SOUL", "USER"]) put(join(profile.folder, `${name}.md`), `\ufeff<${name}>\r\n`);
  put(join(workspace, ".roost/AGENTS.md"), "<inner>");
  put(join(workspace, "AGENTS.md"), "<outer>");
  put(join(profile.folder, "skills/diary/SKILL.md"), `\ufeff${skillFile("diary", "<diary>").replaceAll("\n", "\r\n")}`);
  put(join(workspace, ".roost/skills/x/skill.md"), skillFile("Team Rules", "<team>"));
  for (const other of [".claude", ".agents"])
    put(join(workspace, other, "skills/no/SKILL.md"), skillFile("no", "<no>"));
  const marks = (text) => text.match(/(?<=<)\w+(?=>)/g)?.join(" ");

  const { prompt } = await turn();
  expect(marks(prompt)).toBe("SYSTEM SOUL USER inner outer diary team");
  expect(prompt).toMatch(/team-rules: .*make-skill: .*progress-report: .*technical-notes: /s);
  expect(prompt).not.toContain("Body of");
  for (const who of [AS_MEMBER, { starter: { id: "ou_admin", role: "admin" } }, IN_GROUP]) {
    const { prompt, result } = await once("skill", { name: "diary" }, who);
    expect(marks(prompt)).toBe("inner outer team");
    expect(result).toMatch(who === IN_GROUP ? /denied/ : /no skill/);
    expect((await once("personal_context", {}, who)).result).toMatch(who === IN_GROUP ? /denied/ : /no tool/);
  }
  const allowed = await once("personal_context", {}, { ...IN_GROUP, answer: "allowed" });
  expect(marks(allowed.result)).toBe("SYSTEM SOUL USER diary");
  expect(marks((await once("personal_context", {}, { name: "claude" })).result)).toBe("SYSTEM SOUL USER");

  put(join(workspace, "AGENTS.md"), "<edits>");
  expect(marks((await turn(AS_MEMBER)).prompt)).toBe("inner edits team");
});

test("a project's files do not reach outside through links, and a bad file is told of once", async () => {
  const { root, workspace, turn, use } = openHome();
  for (const name of [".roost", ".mcp.json"]) mkdirSync(join(workspace, name));
  expect((await turn()).notices).toEqual([]);

  const outside = put(join(root, "outside/SKILL.md"), skillFile("far", "OUTSIDE"));
  const skills = join(workspace, ".roost/skills");
  put(join(skills, "near/SKILL.md"), skillFile("near"));
  put(join(skills, "near/scripts/run.sh"), "echo hi", 0o755);
  put(join(skills, "wide/SKILL.md"), Buffer.from(`\ufeff${skillFile("wide")}`, "utf16le"));
  symlinkSync(outside, join(workspace, "AGENTS.md"));
  symlinkSync(outside, join(skills, "near/link.md"));
  symlinkSync(join(root, "outside"), join(skills, "far"));
  execaSync("mkfifo", [join(workspace, ".roost/AGENTS.md")]);

  expect((await turn(IN_GROUP)).notices).toEqual([]);
  const { prompt, notices } = await turn();
  expect(prompt).not.toContain("OUTSIDE");
  expect(notices.join()).toMatch(/far.SKILL.md: it leads outside.*wide.SKILL.md: it is not UTF-8.*AGENTS.md: it leads/);
  expect((await turn()).notices).toEqual([]);
  expect(await use("skill", { name: "near" })).toMatch(/Body of near\s+\[Its other files: scripts\/run.sh\]$/);
  for (const path of ["link.md", "../../../../outside/SKILL.md"])
    expect(await use("skill", { name: "near", path })).toContain("leads outside");
  expect(readdirSync(await use("skill", { name: "near", copy: true }))).toEqual(["SKILL.md", "scripts"]);
});

test("lark-cli's skills are kept by version, and the last good copy outlives a failure", async () => {
  const profile = { folder: scratch() };
  const listing = JSON.stringify({ skills: [{ name: "lark-im", description: "Chats" }] });
  const good = new LarkSkills({ run: async ([, verb, path]) => (verb === "list" ? listing : path) }, "1", profile);
  await good.load();
  expect(await good.read("lark-doc", "../lark-im/SKILL.md")).toBe("lark-im/SKILL.md");
  await expect(good.read("lark-im", "../--help/x")).rejects.toThrow("not a file of a skill");

  const broken = { run: () => Promise.reject(new Error("boom")) };
  const [same, newer] = ["1", "2"].map((version) => new LarkSkills(broken, version, profile));
  await Promise.all([same.load(), newer.load()]);
  expect(same).toMatchObject({ skills: good.skills, problem: undefined });
  expect(newer).toMatchObject({
    skills: [{ name: "lark-im" }],
    problem: expect.stringMatching(/boom.*last good copy/),
  });
  expect(await newer.read("lark-im")).toMatch(/^\[An older copy.*\nlark-im\/SKILL.md$/);
});

test.skipIf(!REAL_CLI)("the real lark-cli gives its skills and their references", async () => {
  const folder = scratch();
  const lark = new LarkSkills(new LarkCli(REAL_CLI, undefined, { HOME: folder }), "1", { folder });
  await lark.load();
  expect(lark.skills.map(({ name }) => name)).toEqual(expect.arrayContaining(["lark-doc", "lark-calendar"]));
  expect(summaryOf(await lark.read("lark-doc", "../lark-shared/SKILL.md")).name).toBe("lark-shared");
  expect(await lark.read("lark-doc", "references/lark-doc-xml.md")).toContain("<latex>");
});

test("sources", () => {
  const github = { kind: "git", url: "https://github.com/a/b.git" };
  expect(parseSource("a/b#v1")).toMatchObject({ ...github, ref: "v1" });
  expect(parseSource("https://github.com/a/b.git/blob/main/x/y/SKILL.md")).toMatchObject({ ...github, path: "x/y" });
  expect(parseSource("git@host.example:a/b.git")).toMatchObject({ kind: "git" });
  expect(parseSource("npm:@a/b@^2")).toMatchObject({ kind: "npm", spec: "@a/b@^2" });
  for (const text of [
    "",
    "./missing",
    "--upload-pack=x",
    "ext::sh",
    "a/b#--x",
    "npm:a/b",
    "npm:-g",
    "npm:a@git+ssh://b",
  ])
    expect(() => parseSource(text), text).toThrow("is not a source");
  expect(() => parseSource("https://me:key@host.example/a.git")).toThrow("holds a login");
});

test("a skill is installed from git into the profile alone, after its source and licence were shown", async () => {
  const { root, env, profile, use } = openHome();
  const repository = join(root, "repository");
  put(join(repository, "LICENSE"), "Apache License\u001b[2J");
  put(join(repository, "skills/a/SKILL.md"), skillFile("../../Alpha"));
  put(join(repository, "skills/b/SKILL.md"), skillFile("beta"));
  symlinkSync(put(join(root, "private"), "x"), join(repository, "skills/a/link"));
  const id = commit(repository);
  const shown = [];
  const installer = (answer) => ({ profile, env, confirm: async (details) => shown.push(details) && answer });
  const source = `file://${repository}`;

  await expect(addSkill(source, installer(true))).rejects.toThrow("one of: alpha, beta");
  expect(await addSkill(`${repository}@alpha`, installer(false))).toBeUndefined();
  expect(readdirSync(profile.folder).filter((name) => !name.startsWith("roost.db"))).toEqual([]);
  expect(await addSkill(`${source}@alpha`, installer(true))).toBe("alpha");
  expect(shown[1]).toMatch(new RegExp(`${source} \\(commit ${id}\\)\nLicence +LICENSE: Apache License \\[2J`));
  expect(readdirSync(join(profile.folder, "skills/alpha"))).toEqual(["SKILL.md"]);
  expect(await use("skill", { name: "alpha" })).toContain("Body of");

  await expect(removeSkill("..", installer(true))).rejects.toThrow("no skill of your own");
  await removeSkill("alpha", installer(true));
  expect(await use("skill", { name: "alpha" })).toContain("no skill");
  rmSync(repository, { recursive: true });
  await expect(addSkill(source, installer(true))).rejects.toThrow("git fetch failed");
});

test("the index is searched, and what cannot be installed is passed over", async () => {
  const index = await serveOnLoopback(async ({ url }, response) => {
    if (url.startsWith("/old/")) return void response.writeHead(308, { location: url.slice(4) }).end();
    const query = new URL(url, index.url).searchParams.get("q");
    const skills = [{ id: "a/b/pdf", name: "PDF", source: "a/b", installs: 7 }, { id: "x", source: "--x/y" }, null];
    sendJson(response, query === "down" ? 503 : 200, query === "pdf & 表" ? { skills } : {});
  });
  onTestFinished(() => index.close());
  expect(await searchIndex(`${index.url}/old`, "pdf & 表")).toEqual([{ source: "a/b@pdf", installs: 7 }]);
  await expect(searchIndex(index.url, "down")).rejects.toThrow("status 503");
  await expect(searchIndex(index.url, "odd")).rejects.toThrow("not a list of skills");
});

test("sub-tasks run side by side, with a fresh context and the parent's rights", async () => {
  const model = await startModel();
  const history = { load: () => ({ summary: "", turns: [] }), saveTurn() {} };
  const helper = builtinAgent({ endpoint: model.endpoint(), history, contextTokens: 64_000, maxSteps: 5 });
  const { once, workspace, root } = openHome({ helper });
  const outside = put(join(root, "outside"), "private");
  const attempts = {
    write: { path: "x", content: "x" },
    read: { path: outside },
    delegate: { tasks: ["again"] },
  };
  model.chat = async (request) => {
    await expect.poll(() => model.requests.length).toBeGreaterThanOrEqual(4);
    const tool = question(request).split("\n").at(-1);
    return tool in attempts
      ? steps(call(tool, attempts[tool]), ([result]) => result)(request)
      : { status: 401, message: "no" };
  };
  const tasks = [...Object.keys(attempts), "fail"];
  const { result, asked, events } = await once("delegate", { tasks }, { access: "read-only", tools: fileTools });
  expect(result).toMatch(/1\nError: There is no tool "write".*2\n.*denied.*3\n.*cannot use delegate.*4\nFailed/s);
  expect(asked).toMatchObject([{ detail: outside }]);
  expect(existsSync(join(workspace, "x"))).toBe(false);
  expect(model.requests[0].messages).toHaveLength(2);
  expect(events.filter(({ type }) => type === "end")).toHaveLength(1);
});
