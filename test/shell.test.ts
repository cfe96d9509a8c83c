import { once } from "node:events";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
} from "node:fs";
import { constants, open } from "node:fs/promises";
import { createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { prepareFolders } from "../src/config/folders.ts";
import { packagePath } from "../src/config/package.ts";
import { whyNoSandbox } from "../src/tools/shell/sandbox.ts";
import { bashTool } from "../src/tools/shell/tool.ts";
import { put, scratch } from "./support/files.ts";
import { openTurn } from "./support/turn.ts";

const noSandbox = await whyNoSandbox();

/** The turn's folders lie in a throw-away home, outside the temporary folder, which the sandbox hides as a whole. */
function shell({ env, path = [], ...options } = {}) {
  const home = realpathSync(mkdtempSync("/var/tmp/rt-"));
  vi.stubEnv("HOME", home);
  const reports = [];
  const tool = bashTool({
    env: { PATH: [process.env.PATH, ...path.map((bin) => join(home, bin))].join(":"), HOME: home, ...env },
    report: (_, words) => reports.push(words.en),
  });
  onTestFinished(async () => {
    await tool.stopBackground();
    vi.unstubAllEnvs();
    rmSync(home, { recursive: true, force: true });
  });
  const turn = openTurn(tool, { root: home, ...options });
  const settings = { workspace: turn.workspace, allow: { folders: [] } };
  turn.context.files.secretStores = prepareFolders({ home: turn.state }, settings, {}).secretStores;
  return Object.assign(turn, { home, tool, reports, bash: (command, more) => turn.use({ command, ...more }) });
}

/** A child in a process group of its own that ignores SIGTERM. It holds a named pipe, so its end can be seen. */
const STUBBORN = `mkfifo held; set -m; (trap "" TERM; exec 3<>held; touch started; sleep 600) & set +m
  until [ -e started ]; do sleep 0.01; done`;
async function isHeld({ workspace }) {
  const pipe = await open(join(workspace, "held"), constants.O_WRONLY | constants.O_NONBLOCK).catch(() => undefined);
  await pipe?.close();
  return pipe !== undefined;
}

describe.each(["full", "workspace"])("at %s access", (access) => {
  const it = test.skipIf(access === "workspace" && noSandbox);

  it("runs in the workspace without asking, and without Roost's keys", async () => {
    const env = { OPENAI_API_KEY: "k", FEISHU_APP_SECRET: "s", LARKSUITE_CLI_CONFIG_DIR: "d", EDITOR: "vi" };
    const { bash, workspace, asked } = shell({ access, env });
    expect(await bash(`pwd; echo '猫 "$x"!' > /dev/stderr; cat; env | grep -E 'OPENAI|FEISHU|LARK|EDITOR'`)).toBe(
      `${workspace}\n猫 "$x"!\nEDITOR=vi`,
    );
    expect(await bash("echo oops; exit 3")).toBe("Error: oops\n[The command failed with exit code 3.]");
    expect(await bash("seq 200000")).toMatch(/^1\n2\n.*characters left out.*\n200000$/s);
    for (const word of ["cut-at-a-gap", "cut-within-a-word"]) {
      expect(await bash(`yes ${word} | head -n 9999`)).toMatch(RegExp(`\\n${word}\\n\\[… .* …\\]\\n${word}\\n`));
    }
    expect(asked).toEqual([]);
  });

  it("nothing outlives a command that ends, times out or is stopped", async () => {
    const [ended, late, stopped] = [shell({ access }), shell({ access }), shell({ access })];
    const running = Promise.all([
      ended.bash(`${STUBBORN}; echo done`),
      late.bash("sleep 600", { timeout: 0.05 }),
      stopped.bash(`${STUBBORN}; wait`),
    ]);
    await expect.poll(() => isHeld(stopped)).toBe(true);
    stopped.stop.abort();
    expect(await running).toEqual(["done", expect.stringContaining("out of time"), expect.stringContaining("stopped")]);
    await expect.poll(async () => [await isHeld(ended), await isHeld(stopped)]).toEqual([false, false]);
  });

  it("a background command outlives its turn and reports to the chat", async () => {
    const { bash, reports, stop, tool, workspace } = shell({ access });
    await bash("until [ -e go ]; do sleep 0.01; done; echo '```'", { background: true });
    await bash("sleep 600", { background: true });
    stop.abort();
    put(join(workspace, "go"), "");
    await expect
      .poll(() => reports)
      .toEqual([expect.stringMatching(/^A background command finished.\n````\n.*\n```\n````$/)]);
    expect([await tool.stopBackground(() => false), await tool.stopBackground()]).toEqual([0, 1]);
    expect(reports[1]).toContain("was stopped");
  });
});

test("leaving the sandbox, or having none, asks the owner about each command", async () => {
  const turn = shell();
  expect(await turn.bash("touch ../out", { unsandboxed: true })).toContain("denied");
  turn.context.files.secretStores.push(join(turn.home, "odd[1]"));
  expect(await turn.bash("touch ../out")).toContain("denied");
  expect(existsSync(join(turn.home, "out"))).toBe(false);
  turn.answer = "allowed";
  await turn.bash("touch ../out", { unsandboxed: true });
  expect(existsSync(join(turn.home, "out"))).toBe(true);
  expect(turn.asked.map(({ decider, grant }) => [decider, grant])).toEqual(Array(3).fill(["owner", undefined]));
  expect(await shell({ access: "read-only" }).bash("true")).toContain('no tool "bash"');
});

test.runIf(process.platform === "linux")("a sandbox that is installed but cannot start counts as none", async () => {
  const bin = scratch();
  for (const name of ["bwrap", "socat"]) put(join(bin, name), "#!/bin/sh\necho no namespaces >&2; exit 1", 0o755);
  const script = `const { hasSandbox } = await import("./src/agents/claude/sandbox.ts");
    const { whyNoSandbox } = await import("./src/tools/shell/sandbox.ts");
    console.log(await hasSandbox(process.env), await whyNoSandbox());`;
  const env = { PATH: `${bin}:${process.env.PATH}` };
  const { stdout } = await execa(process.execPath, ["--import=tsx", "--input-type=module", "-e", script], { env });
  expect(stdout).toBe("false no namespaces");
});

describe.skipIf(noSandbox)("the sandbox", () => {
  test("lets a command write in the workspace and its own temporary folder, and nowhere else", async () => {
    const { bash, home, workspace, attachments } = shell();
    mkdirSync(join(home, ".claude/debug"), { recursive: true });
    const outside = [
      join(home, "out"),
      join(home, ".claude/debug/out"),
      join(attachments, "out"),
      `/tmp/${Date.now()}`,
    ];
    await bash(`ln -s .. up; for f in up/linked ${outside.join(" ")}; do echo x > $f; done`);
    expect([...outside, join(home, "linked")].filter(existsSync)).toEqual([]);
    expect(await bash('echo in > "$(mktemp)" && cat "$TMPDIR"/tmp.* > kept && cat kept')).toBe("in");
    expect(readdirSync(workspace)).toEqual(["kept", "up"]);
  });

  test("keeps files that run as code as they are, and says when a command makes one deeper down", async () => {
    const { bash, workspace, reports } = shell();
    const existing = [".git/config", "app/lib/.git/hooks/pre-push", "app/.envrc"].map((f) =>
      put(join(workspace, f), "old"),
    );
    const absent = [".git/hooks/pre-commit", ".roost/AGENTS.md", ".claude/settings.json", ".mcp.json", ".envrc"];
    await bash(`umount -l .git; mount -o remount,bind,rw .git; mv app moved; mv .git moved
      for f in ${[...existing, ...absent].join(" ")}; do rm -rf $f; mkdir -p $(dirname $f); echo new > $f; done`);
    expect(existing.map((path) => readFileSync(path, "utf8"))).toEqual(["old", "old", "old"]);
    expect([readdirSync(workspace), readdirSync(join(workspace, ".git")), reports]).toEqual([
      [".git", "app"],
      ["config"],
      [],
    ]);
    await bash("mkdir new; echo x > new/.envrc");
    expect(reports.join("\n").includes("new/.envrc")).toBe(true);
    symlinkSync("new", join(workspace, ".claude"));
    expect(await bash("rm .claude")).toContain("needs approval");
  });

  test("works when Roost is installed in the home folder, and keeps Roost's program as it is", async () => {
    const { bash, workspace, context } = shell();
    vi.stubEnv("HOME", packagePath());
    context.starter.role = "admin";
    const program = put(join(workspace, "roost/dist/main.js"), "old");
    context.files.ownProgram = [join(workspace, "roost/dist")];
    expect(await bash(`(cat ${packagePath("package.json")}; echo new > ${program}) 2>/dev/null; echo ran`)).toBe("ran");
    expect(readFileSync(program, "utf8")).toBe("old");
  });

  test("starts commands side by side, and leaves the workspace as it was", async () => {
    const { bash, workspace } = shell();
    const outputs = await Promise.all([0, 5, 10, 20, 40, 80].map((ms) => sleep(ms).then(() => bash("echo ran"))));
    expect([outputs, readdirSync(workspace)]).toEqual([Array(6).fill("ran"), []]);
  });

  test("hides secrets and other conversations' files, but not this one's", async () => {
    const { bash, home, attachments, context } = shell();
    const secrets = ["state/roost.db", "state/attachments/other/a.txt", ".ssh/id_ed25519", ".lark-cli/config.json"]
      .concat(".local/share/lark-cli/master.key", ".netrc", ".zshrc", "Documents/diary.txt")
      .map((name) => put(join(home, name), "secret"));
    const readable = [put(join(attachments, "a.txt"), "attached\n"), put(join(home, "shown/notes.txt"), "notes\n")];
    context.files.approved.push(join(home, "shown"));
    const read = `cat ${[...secrets, ...readable].join(" ")} /proc/${process.pid}/environ 2>/dev/null; true`;
    // As root, a command has every capability inside the sandbox.
    expect(await bash(`umount -l ${home}/state ${home}/.ssh ${home}/.netrc 2>/dev/null; ${read}`)).toBe(
      "attached\nnotes",
    );
    expect(await bash(read)).toBe("attached\nnotes");
    context.files.approved.push(home);
    expect(await bash(read)).toBe("attached\nnotes");
  });

  test("runs the owner's programs from the home folder, whose secret stores stay hidden", async () => {
    const bins = [".cargo/bin", ".local/bin", ".docker/bin", "bin", ""];
    const { bash, home, context } = shell({ path: bins });
    put(join(home, ".cargo/lib/words"), "library\n");
    put(join(home, ".cargo/bin/tool"), "#!/bin/sh\ncat ~/.cargo/lib/words", 0o755);
    for (const bin of bins) mkdirSync(join(home, bin), { recursive: true });
    const secrets = [".cargo/credentials.toml", ".docker/config.json", ".local/share/app/cookies", "diary.txt"];
    const command = `tool; cat ${secrets.map((name) => put(join(home, name), "secret")).join(" ")}; true`;
    expect(await bash(`(${command}) 2>/dev/null`)).toBe("library");
    context.starter.role = "admin";
    expect(await bash("tool")).toContain("not found");
  });

  test("reaches neither a loopback port nor a unix socket", async () => {
    const turn = shell({ answer: "allowed" });
    let connections = 0;
    const listen = async (where) => {
      const server = createServer((socket) => socket.end(String(++connections))).listen(where);
      onTestFinished(() => void server.close());
      await once(server, "listening");
      return server.address();
    };
    const { port } = await listen({ host: "127.0.0.1", port: 0 });
    const path = await listen(join(turn.workspace, "s.sock"));
    const dial = `for (const to of [{ host: "127.0.0.1", port: ${port} }, { path: "${path}" }])
      net.connect(to).on("data", () => console.log("open")).on("error", () => console.log("closed"))`;
    const command = `${process.execPath} -e '${dial}'`;
    expect([await turn.bash(command), connections]).toEqual(["closed\nclosed", 0]);
    expect(await turn.bash(command, { unsandboxed: true })).toBe("open\nopen");
  });
});
