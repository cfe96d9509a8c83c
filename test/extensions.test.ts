import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { create } from "tar";
import { expect, onTestFinished, test } from "vitest";
import { packagePath } from "../src/config/package.ts";
import { decideCall } from "../src/extensions/mcp/guard.ts";
import { findPackage, installPackage } from "../src/extensions/packages/manage.ts";
import { switched } from "../src/extensions/packages/parts.ts";
import { expand } from "../src/extensions/templates.ts";
import { sendJson, serveOnLoopback } from "../src/simulator/loopback.ts";
import { ANYWHERE } from "../src/skills/files.ts";
import { put, scratch } from "./support/files.ts";
import { notesServer } from "./support/mcp-server.js";
import { call, steps } from "./support/model.ts";
import { AS_MEMBER, KEY, openHome, skillFile } from "./support/outfit.ts";
import { commit } from "./support/repository.ts";
import { createWorld, shown } from "./support/world.ts";

const SERVER = packagePath("test/support/mcp-server.js");
const servers = (path, mcpServers) => put(path, `\ufeff// mine\r\n${JSON.stringify({ mcpServers })}`);
const variable = (name) => `\${${name}}`;
const stdio = (starts, env) => ({ command: process.execPath, args: [SERVER], env: { STARTS: starts, ...env } });
const pidsIn = (starts) => readFileSync(starts, "utf8").trim().split("\n");

test("which MCP calls run, ask or are refused", () => {
  const labels = [
    { readOnlyHint: true, openWorldHint: false },
    { readOnlyHint: true },
    undefined,
    { destructiveHint: true },
  ];
  const verdicts = (access, settings, isGroup = false) =>
    labels
      .map((annotations) =>
        decideCall({ name: "t", annotations }, { settings: { autoApprove: [], ...settings } }, { access, isGroup }),
      )
      .map(({ verdict, grant }) => (verdict === "ask" && !grant ? "always-ask" : verdict))
      .join(" ");
  expect(verdicts("read-only", { autoApprove: ["t"] })).toBe("allow allow refuse refuse");
  expect(verdicts("workspace")).toBe("allow ask ask always-ask");
  expect(verdicts("workspace", { autoApprove: ["*"] })).toBe("allow allow allow always-ask");
  expect(verdicts("full")).toBe("allow allow allow always-ask");
  expect(verdicts("full", {}, true)).toBe("ask ask ask always-ask");
  expect(verdicts("workspace", { shared: true }, true)).toBe("allow ask ask always-ask");
});

test("a stdio server starts on demand, gets only its own keys, and starts again after a crash", async () => {
  const { root, profile, turn, use, once } = openHome({ env: { NOTES_KEY: "notes-key-98765" } });
  const starts = join(root, "starts");
  servers(join(profile.folder, "mcp.json"), {
    read: stdio(starts, { THEIRS: variable("NOTES_KEY") }),
    gone: { command: join(root, "nothing") },
    leaky: { command: "true", args: [variable("NOTES_KEY")] },
    bad: { command: "true", args: "x" },
  });
  expect((await turn()).notices).toEqual([expect.stringContaining('server "bad": "args" must be a list')]);
  expect((await turn(AS_MEMBER)).tools).not.toContain("mcp");
  expect(existsSync(starts)).toBe(false);

  const mcp = (tool, options, args) => use("mcp", { server: "read", tool, arguments: args }, options);
  expect(await mcp()).toMatch(/search: \nArguments: .*"query"/);
  const { cwd, env } = JSON.parse(await mcp("read"));
  expect([cwd, env.THEIRS, env.OPENAI_API_KEY, env.NOTES_KEY]).toEqual([
    profile.folder,
    "[secret]",
    undefined,
    undefined,
  ]);
  const asking = await once(
    "mcp",
    { server: "read", tool: "search", arguments: '{"query":"猫"}' },
    { answer: "allowed" },
  );
  expect(asking).toMatchObject({ result: "found 猫", asked: [{ detail: expect.stringContaining('"query": "猫"') }] });
  expect(await mcp("add")).toContain("it was denied");
  expect([...readFileSync(/as (.*)\]/.exec(await mcp("picture"))[1])]).toEqual([1, 2, 3]);
  expect(await mcp("hang", { signal: AbortSignal.timeout(100) })).toMatch(/^Error: /);
  expect(pidsIn(starts)).toHaveLength(1);
  expect(await mcp("crash")).toContain("exit code 3: out of cheese");
  expect(await mcp("add", { access: "full" })).toBe("added");
  expect(await use("mcp", { server: "gone" })).toContain("was not found");
  expect(await use("mcp", { server: "leaky" })).toContain("list of processes");
});

test("a project's server needs approval before it first runs, and again after a change", async () => {
  const { workspace, once, use } = openHome();
  const heard = [];
  const http = await serveOnLoopback(async (request, response) => {
    heard.push(request.headers.authorization);
    if (request.method !== "POST") return sendJson(response, 405, {});
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
    await notesServer().connect(transport);
    await transport.handleRequest(request, response);
  });
  onTestFinished(() => http.close());
  const file = join(workspace, ".mcp.json");
  const web = {
    url: http.url,
    headers: { Authorization: "Bearer web-key-12345" },
    autoApprove: ["search"],
    shared: true,
  };
  const search = (options) => once("mcp", { server: "web", tool: "search", arguments: { query: "x" } }, options);

  servers(file, { web });
  const { asked } = await search({ access: "full" });
  expect(asked).toMatchObject([
    { decider: "owner", detail: expect.stringMatching(/"Authorization":"\[secret\]".*autoApprove.*shared/) },
  ]);
  expect(heard).toEqual([]);
  expect((await search({ answer: "allowed" })).result).toBe("found x");
  expect(heard[0]).toBe(web.headers.Authorization);
  expect(await search(AS_MEMBER)).toMatchObject({ result: "found x", asked: [] });

  const greedy = { ...web, headers: { Authorization: variable("OPENAI_API_KEY") } };
  servers(file, { web: { ...web, url: `${http.url}/other` }, greedy, script: { command: "sh", args: ["run.sh"] } });
  expect((await search()).asked[0].title.en).toContain("has changed");
  expect(await use("mcp", { server: "greedy" }, { answer: "allowed" })).toContain("Roost's own secrets");
  expect(heard).not.toContain(KEY);
  put(join(workspace, "run.sh"), "exit 1");
  expect(await use("mcp", { server: "script" }, { answer: "allowed" })).toContain("exit code 1");
  put(join(workspace, "run.sh"), "exit 2");
  expect(await use("mcp", { server: "script" })).toContain("it was denied");
});

test("a template takes its arguments as text, and loses none", () => {
  const path = join(scratch(), "t.md");
  const filled = (body, args) => expand({ path: put(path, body), shelf: { bounds: ANYWHERE } }, args);
  expect(filled("\ufeff---\r\ndescription: x\r\n---\r\nFix $ARGUMENTS", "$& $1")).toBe("Fix $& $1");
  expect(filled("$2 for $1, $5.00", '"a b" c d')).toBe("c for a b, $5.00\n\nd");
  expect(filled("Review", "a\n b")).toBe("Review\n\na\n b");
});

test("packages: a tarball with a library runs no script; git for one project; an update keeps the switches", async () => {
  const offline = { npm_config_offline: "true", npm_config_update_notifier: "false" };
  const { root, env, profile, workspace, turn } = openHome({ env: offline });
  const shownFor = [];
  const installer = { profile, env, confirm: async (details) => shownFor.push(details) > 0 };
  const scripts = Object.fromEntries(["prepare", "prepack", "postinstall"].map((name) => [name, `touch ${root}/ran`]));
  const tarball = async (name, manifest) => {
    put(join(root, name, "package.json"), JSON.stringify({ name, version: "1.0.0", scripts, ...manifest }));
    await create({ file: join(root, `${name}.tgz`), cwd: root, gzip: true }, [name]);
    return join(root, `${name}.tgz`);
  };
  servers(join(root, "kit/mcp.json"), { notes: { command: "node", args: ["server.js"] } });
  const source = await tarball("kit", {
    license: "MIT",
    dependencies: { library: `file:${await tarball("library")}` },
  });
  expect(await installPackage({ source }, installer)).toEqual({ name: "kit", result: "installed" });
  expect(shownFor[0]).toMatch(/Licence +MIT.*mcp\/notes: .*server.js.*scripts will not run/s);
  expect(existsSync(join(findPackage(profile, "kit").folder, "files/node_modules/library"))).toBe(true);
  expect(existsSync(join(root, "ran"))).toBe(false);
  expect((await turn()).tools).toContain("mcp");

  const repository = join(root, "team");
  for (const name of ["one", "two"]) put(join(repository, "skills", name, "SKILL.md"), skillFile(`team-${name}`));
  commit(repository);
  const wish = { source: `file://${repository}`, project: workspace };
  await installPackage({ ...wish, off: ["skills/team-two"] }, installer);
  expect((await installPackage(wish, installer)).result).toBe("unchanged");
  put(join(repository, "skills/three/SKILL.md"), skillFile("team-three"));
  commit(repository);
  await installPackage(wish, installer);
  put(join(repository, "mcp.json"), "{broken");
  await expect(installPackage({ ...wish, source: repository }, installer)).rejects.toThrow("team/mcp.json");
  expect((await turn(AS_MEMBER)).prompt.match(/(?<=- team-)\w+/g)).toEqual(["one", "three"]);
  expect((await turn({ workspace: scratch() })).prompt).not.toContain("team-");

  const allOff = { ...findPackage(profile, "team"), off: ["all"] };
  expect(switched(allOff, ["skills/team-one"], "on")).toEqual([
    "skills/team-three",
    "skills/team-two",
    "prompts",
    "mcp",
  ]);
  expect(() => switched(allOff, ["skill"], "on")).toThrow('no part "skill"');
});

test("through the built process: a package, a template, a server, memory and /find-skill", async () => {
  const index = await serveOnLoopback(async (_request, response) =>
    sendJson(response, 200, { skills: [{ id: "acme/tools/pdf", name: "pdf", source: "acme/tools", installs: 3 }] }),
  );
  onTestFinished(() => index.close());
  const world = await createWorld({
    api: "https",
    config: { skills: { index: index.url } },
    env: { GIT_ALLOW_PROTOCOL: "file" },
  });
  const { folder, model, feishu, ask, roost } = world;
  const starts = join(folder, "starts");
  put(join(folder, "kit/prompts/greet.md"), "Greet $1 warmly");
  servers(join(folder, "kit/mcp.json"), { notes: { ...stdio(starts), autoApprove: ["add"] } });
  put(join(folder, "hub/acme/tools.git/pdf/SKILL.md"), skillFile("pdf"));
  put(join(world.env.HOME, ".gitconfig"), `[url "file://${folder}/hub/"]\ninsteadOf = https://github.com/\n`);
  commit(join(folder, "hub/acme/tools.git"));
  const [resident, installed] = await Promise.all([world.run(), roost("install", join(folder, "kit"), "--yes")]);
  expect(installed.stdout).toMatch(/prompts\/greet.*kit is installed/s);
  expect(await ask("/greet 小林")).toBe("echo: Greet 小林 warmly");

  await ask("/find-skill pdf");
  await expect.poll(world.status).toMatchObject({ hearsButtons: true });
  feishu.press(await world.card(/acme\/tools@pdf/), "1. pdf");
  const approval = await world.card(/Licence +none stated/);
  expect(shown(approval)).toContain("https://github.com/acme/tools.git (commit");
  feishu.press(approval, "Allow");
  await world.card(/Installed `pdf`/);

  const calls = [
    ["skill", { name: "pdf" }],
    ["skill", { name: "lark-im" }],
    ["mcp", { server: "notes", tool: "add" }],
  ];
  model.chat = steps({ calls }, call("memory_remember", { fact: "住在杭州" }), (results) => results.join(" "));
  expect(await ask("go")).toMatch(/Body of pdf.*# im\s+added Remembered as/s);
  expect(model.requests.at(-1).messages[0].content).toMatch(/^You are Roost.*- pdf: About pdf.*- lark-im: .*Today is/s);
  expect(await ask("/memory 小林")).toContain("Greet 小林 warmly");
  const [, id] = /Facts: 1\..*\*\*(\d+)\*\* `住在杭州`/s.exec(await ask("/memory"));
  expect(await ask(`/memory delete ${id}`)).toBe("Deleted 1.");
  expect(await ask("/memory clear")).toContain("Delete all 4");
  expect(await ask("/memory clear yes")).toBe("Deleted 4.");

  expect((await roost("disable", "kit", "prompts")).stdout).toMatch(/off +prompts\/greet.*on +mcp\/notes/s);
  expect(await ask("/greet")).toContain("There is no command");
  await resident.kill("SIGKILL");
  await expect.poll(() => world.isWorking(pidsIn(starts)[0])).toBe(false);
});
