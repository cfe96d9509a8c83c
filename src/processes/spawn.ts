import { type ChildProcess, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import type { Socket } from "node:net";
import { execa, type Options, type ResultPromise } from "execa";
import { END_TREES, TREE_VARIABLE } from "./tree.ts";

/** Keeps the last groups and marks that it is sent, and ends them when its input closes: when Roost dies. */
const REAPER = `${END_TREES}
while read -r line; do owned=$line; done
end_trees "\${owned%;*}" "\${owned#*;}"`;
const SHELL_ENV = { PATH: "/usr/bin:/bin" };

/** Windows has no process groups, but there Node's children end with it anyway. */
const HAS_GROUPS = process.platform !== "win32";

const groups = new Set<number>();
const marks = new Set<string>();
let reaper: ChildProcess | undefined;

/** Starts a child, in a process group of its own, that does not outlive this process however it dies. */
export function spawnOwned<Given extends Options>(file: string, args: string[], options: Given): ResultPromise<Given> {
  const child = execa(file, args, { ...options, detached: HAS_GROUPS } as Options);
  if (child.pid !== undefined && HAS_GROUPS) own(child, child.pid);
  return child as unknown as ResultPromise<Given>;
}

function own(child: ResultPromise, pid: number): void {
  groups.add(pid);
  tellReaper();
  (child as unknown as ChildProcess).once("exit", () => {
    groups.delete(pid);
    tellReaper();
  });
}

export interface Tree<Given extends Options> {
  child: ResultPromise<Given>;
  /** Ends the child and all that it started, even if the child itself is gone. */
  end(): Promise<void>;
}

/** Like `spawnOwned`, for a child whose own children leave its process group. */
export function spawnTree<Given extends Options>(file: string, args: string[], options: Given): Tree<Given> {
  const mark = randomUUID();
  marks.add(mark);
  // Before the child exists, since Roost may die while starting it.
  if (HAS_GROUPS) tellReaper();
  const child = spawnOwned<Given>(file, args, { ...options, env: { ...options.env, [TREE_VARIABLE]: mark } });
  return {
    child,
    async end(): Promise<void> {
      if (!HAS_GROUPS) return void child.kill();
      const group = child.pid !== undefined && groups.has(child.pid) ? `-${child.pid}` : "";
      const script = `${END_TREES}\nend_trees "$1" "$2"`;
      await execa("/bin/sh", ["-c", script, "sh", group, mark], { env: SHELL_ENV, extendEnv: false, reject: false });
      marks.delete(mark);
      tellReaper();
    },
  };
}

function tellReaper(): void {
  reaper ??= startReaper();
  reaper.stdin?.write(`${[...groups].map((group) => -group).join(" ")};${[...marks].join(" ")}\n`);
}

function startReaper(): ChildProcess {
  const child = spawn("/bin/sh", ["-c", REAPER], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
    env: SHELL_ENV,
  });
  child.unref();
  // A write that it misses is made up for when it is replaced.
  (child.stdin as Socket).unref().on("error", () => undefined);
  return child.once("exit", () => {
    reaper = undefined;
    tellReaper();
  });
}
