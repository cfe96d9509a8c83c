import { type ChildProcess, spawn } from "node:child_process";
import type { Socket } from "node:net";
import { execa, type Options, type ResultPromise } from "execa";

/** Keeps the last list of process groups that it is sent, and ends them when its input closes: when Roost dies. */
const REAPER = `
while read -r line; do groups=$line; done
[ -n "$groups" ] || exit 0
kill -TERM $groups; sleep 1; kill -KILL $groups`;

/** Windows has no process groups, but there Node's children end with it anyway. */
const HAS_GROUPS = process.platform !== "win32";

const groups = new Set<number>();
let reaper: ChildProcess | undefined;

/** Starts a child, in a process group of its own, that does not outlive this process however it dies. */
export function spawnOwned<Given extends Options>(file: string, args: string[], options: Given): ResultPromise<Given> {
  const child = execa(file, args, { ...options, detached: HAS_GROUPS }) as unknown as ResultPromise<Given>;
  const { pid } = child;
  if (pid === undefined || !HAS_GROUPS) return child;
  groups.add(pid);
  tellReaper();
  child.once("exit", () => {
    groups.delete(pid);
    tellReaper();
  });
  return child;
}

function tellReaper(): void {
  reaper ??= startReaper();
  reaper.stdin?.write(`${[...groups].map((group) => -group).join(" ")}\n`);
}

function startReaper(): ChildProcess {
  const child = spawn("/bin/sh", ["-c", REAPER], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
    env: { PATH: "/usr/bin:/bin" },
  });
  child.unref();
  // A write that it misses is made up for when it is replaced.
  (child.stdin as Socket).unref().on("error", () => undefined);
  return child.once("exit", () => {
    reaper = undefined;
    tellReaper();
  });
}
