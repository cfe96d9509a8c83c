import { type ChildProcess, type ForkOptions, fork } from "node:child_process";
import { SetupError } from "../core/errors.ts";
import type { Connection } from "../core/status.ts";

/** What `roost run` tells the process that launched it. */
type Report = { problem: string } | { connection: Connection };

export interface Launched {
  child: ChildProcess;
  /** If it is not listening yet, it runs and keeps trying. */
  connection: Connection;
}

const PATIENCE_MS = 45_000;

/** Starts `roost run` the way this process was started, and waits until it is listening or says why not. */
export function launchResident(options: ForkOptions): Promise<Launched> {
  const child = fork(process.argv[1] ?? "", ["run"], { ...options, stdio: ["ignore", "ignore", "ignore", "ipc"] });
  let timer: NodeJS.Timeout;
  return new Promise<Launched>((resolve, reject) => {
    timer = setTimeout(resolve, PATIENCE_MS, { child, connection: { state: "starting" } });
    child.on("error", reject);
    child.on("close", (code, signal) =>
      reject(new SetupError(`Roost ended at once (${signal ?? code}). Run \`roost run\` to see why.`)),
    );
    child.on("message", (report: Report) => {
      if ("problem" in report) reject(new SetupError(report.problem));
      else if ("problem" in report.connection || report.connection.state === "listening") resolve({ child, ...report });
    });
  }).finally(() => clearTimeout(timer));
}

/** Launches a resident that outlives this process. */
export async function launchDetached(
  env: NodeJS.ProcessEnv = process.env,
): Promise<{ pid?: number; connection: Connection }> {
  const { child, connection } = await launchResident({ detached: true, env });
  if (child.connected) child.disconnect();
  child.unref();
  return { pid: child.pid, connection };
}
