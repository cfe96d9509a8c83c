import { mkdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import xterm from "@xterm/headless";
import { execa } from "execa";
import { expect, onTestFinished } from "vitest";
import { createWorld, ROOST } from "./world.ts";

export const KEYS = { enter: "\r", escape: "\x1b", up: "\x1b[A", down: "\x1b[B", left: "\x1b[D", tab: "\t" };

/** A world with a project folder. `alone` takes lark-cli away. */
export async function createDesk({ alone = false, env = {}, ...more } = {}) {
  const world = await createWorld({ ...more, env: { ...(alone && { LARK_CLI: "no-lark-cli" }), ...env } });
  for (const folder of [join(world.folder, "project"), world.env.HOME]) mkdirSync(folder, { recursive: true });
  const project = realpathSync(join(world.folder, "project"));
  const cli = (args, options = {}) =>
    execa(process.execPath, [ROOST, ...args], {
      env: world.env,
      extendEnv: false,
      reject: false,
      cwd: project,
      ...(options.input === undefined && { stdin: "ignore" }),
      ...options,
    });
  return { ...world, project, cli };
}

/** Runs `roost` in a real pseudo-terminal, made by `script`, and reads the screen with a terminal emulator. */
export function openTerminal(desk, args = [], { columns = 80, rows = 30, env = {} } = {}) {
  const ttyFile = join(desk.folder, `tty-${Math.random().toString(36).slice(2)}`);
  const roost = [process.execPath, ROOST, ...args].map((word) => `'${word}'`).join(" ");
  const line = `stty cols ${columns} rows ${rows}; tty > '${ttyFile}'; exec ${roost}`;
  const isLinux = process.platform === "linux";
  // The `script` of macOS refuses a socket as its input, and Node's pipes are sockets.
  const [program, ...argv] = isLinux
    ? ["script", "-qefc", line, "/dev/null"]
    : ["bash", "-c", 'exec script -q /dev/null sh -c "$0" < <(cat)', line];
  const child = execa(program, argv, {
    env: { ...desk.env, TERM: "xterm-256color", ...env },
    extendEnv: false,
    reject: false,
    cwd: desk.project,
    buffer: false,
  });
  const emulator = new xterm.Terminal({ cols: columns, rows, allowProposedApi: true });
  const chunks = [];
  child.stdout.on("data", (chunk) => chunks.push(chunk) && emulator.write(chunk));
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await child;
  });

  const terminal = {
    child,
    raw: () => Buffer.concat(chunks).toString(),
    /** With the scrollback. */
    text() {
      const { active } = emulator.buffer;
      const lines = Array.from({ length: active.length }, (_, row) => active.getLine(row).translateToString(true));
      return lines.join("\n").trimEnd();
    },
    cursorColumn: () => emulator.buffer.active.cursorX,
    type: (...keys) => child.stdin.write(keys.join("")),
    shows: (expected) => expect.poll(terminal.text).toMatch(expected),
    async say(text, expected) {
      terminal.type(text, KEYS.enter);
      await terminal.shows(expected);
    },
    async resize(width) {
      emulator.resize(width, rows);
      await execa("sh", ["-c", `stty cols ${width} < "$(cat '${ttyFile}')"`]);
    },
  };
  return terminal;
}
