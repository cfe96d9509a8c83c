import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { execaSync } from "execa";
import { expect, test } from "vitest";
import { packagePath } from "../src/config/package.ts";
import { changesIn } from "../src/processes/git-changes.ts";
import { put, scratch } from "./support/files.ts";
import { call, steps } from "./support/model.ts";
import { createWorld } from "./support/world.ts";

const { signal } = new AbortController();

function repository(folder = scratch()) {
  const env = { PATH: process.env.PATH, HOME: folder };
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
  const git = (...args) => execaSync("git", [...identity, ...args], { cwd: folder, env, extendEnv: false });
  mkdirSync(folder, { recursive: true });
  git("init", "--quiet");
  return { folder, git };
}

test("a diff holds staged, unstaged and new files of the workspace alone, and leaves the index as it was", async () => {
  const { folder, git } = repository();
  put(join(folder, "app/一.txt"), "one\n");
  expect((await changesIn(folder, signal)).patch).toContain("+one");
  put(join(folder, "app/staged.txt"), "old\n");
  put(join(folder, ".gitignore"), ".env\n");
  git("add", ".");
  git("commit", "--quiet", "-m", "first");
  expect((await changesIn(folder, signal)).patch).toBe("");

  for (const name of ["app/一.txt", "app/staged.txt", "app/new *.txt", "app/.env", "beside.txt"])
    put(join(folder, name), "changed\n");
  git("add", "app/staged.txt");
  const index = readFileSync(join(folder, ".git/index"));
  const { summary, patch } = await changesIn(join(folder, "app"), signal);
  expect(patch.match(/(?<=^\+\+\+ b\/)[^\t\n]+/gm)).toEqual(["new *.txt", "staged.txt", "一.txt"]);
  expect(summary).toContain("3 files changed");
  expect(readFileSync(join(folder, ".git/index"))).toEqual(index);
  await expect(changesIn(scratch(), signal)).rejects.toThrow("not a git repository");
});

test("a diff holds a change of the same size, made in the same second as the index", async () => {
  const { folder, git } = repository();
  const write = (text) => utimesSync(put(join(folder, "a.txt"), text), 1000, 1000);
  write("old\n");
  git("add", ".");
  write("new\n");
  utimesSync(join(folder, ".git/index"), 1000, 1000);
  expect((await changesIn(folder, signal)).patch).toContain("+new");
});

test("a diff runs nothing that the repository configures", async () => {
  const { folder, git } = repository();
  put(join(folder, "a.txt"), "old\n");
  put(join(folder, ".gitattributes"), "*.txt filter=mine diff=mine\n");
  git("add", ".");
  git("commit", "--quiet", "-m", "first");
  const ran = join(scratch(), "ran");
  const program = put(join(folder, ".git/hooks/post-index-change"), `#!/bin/sh\ntouch ${ran}\n`, 0o755);
  for (const key of ["core.fsmonitor", "core.pager", "diff.external", "diff.mine.textconv", "filter.mine.clean"])
    git("config", key, program);
  put(join(folder, "a.txt"), "new\n");
  expect((await changesIn(folder, signal)).patch).toContain("-old\n+new");
  expect(existsSync(ran)).toBe(false);
  git("diff");
  expect(existsSync(ran)).toBe(true);
});

test("a chat moves between folders and agents; a refused move stops nothing", async () => {
  const config = { agents: { claude: "/no/such/claude" }, workspaces: { far: { path: "/srv", launcher: ["false"] } } };
  const world = await createWorld({ api: "https", config });
  const project = repository(join(world.folder, "my project")).folder;
  put(join(project, "a.txt"), "in the project\n");
  symlinkSync(world.profile.folder, join(world.folder, "link"));
  await world.run();
  await world.warm();

  world.model.chat = () => ({ deltas: [{ content: "busy" }], ending: "silence" });
  world.feishu.say({ text: "work" });
  await world.card(/busy/);
  const refused = ["/", "~", "/etc", join(world.folder, "link"), "../missing"].map((path) =>
    world.feishu.say({ text: `/cd ${path}` }),
  );
  await expect.poll(() => refused[0].reactions).toHaveLength(1);
  expect(await world.status()).toMatchObject({ queue: { running: 1, waiting: 5 } });
  world.feishu.say({ text: '/cd "../my project"' });
  await world.card(/Now in `.*my project`/);
  expect(world.replies().slice(0, -1).join("\n")).toMatch(
    /^busy\n.*too broad.*\n.*too broad.*\n.*system folder.*\n.*own state.*\n.*not a folder/,
  );

  world.model.chat = steps(call("read", { path: "a.txt" }), ([text]) => text);
  expect(await world.ask("read")).toBe("in the project");
  expect(await world.ask("/diff")).toContain("+in the project");
  await world.ask("/ws save mine");
  await world.ask("/ws use far");
  world.feishu.say({ text: "built-in, far away" });
  await world.card(/on another machine/);
  await world.ask("/workspace");
  world.feishu.press(world.feishu.botMessages().at(-1), "mine");
  await expect.poll(() => world.replies().at(-1)).toContain("Now in");

  expect(await world.ask("/agent nobody")).toContain("There are: `builtin`, `claude`");
  await world.ask("/agent claude");
  world.feishu.say({ text: "missing agent" });
  await world.card(/could not finish this: .*Claude Code/);
  await world.ask("/agent default");
  expect(await world.ask("read")).toBe("in the project");

  rmSync(project, { recursive: true });
  symlinkSync("/", project);
  world.feishu.say({ text: "now a link" });
  await world.card(/could not finish this: `\/` is too broad/);
});

test("a folder that holds Roost itself does not open Roost's program to writing", async () => {
  const world = await createWorld({ api: "https", config: { allow: { folders: [packagePath()] } } });
  const path = packagePath("dist", "planted.js");
  world.model.chat = steps(call("write", { path, content: "" }));
  await world.run();
  world.feishu.say({ text: "change yourself" });
  await world.card(/can later run as code/);
  expect(existsSync(path)).toBe(false);
});
