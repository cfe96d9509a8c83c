import { createInterface } from "node:readline";
import { isPassing } from "../../core/channel.ts";
import { readJsonLines } from "../../processes/json-lines.ts";
import { readFailure, toCallError } from "../cli/failure.ts";
import type { LarkCli } from "../cli/program.ts";

/** For a child that ended for a passing reason. */
export const RESTART = { firstMs: 200, maxMs: 30_000 };
const STDERR_KEPT = 8000;
/** However short the setting, a start must have time for its own calls. */
const MIN_START_MS = 10_000;

/** What one `event consume` child reports. */
export type Report =
  | { type: "event"; value: unknown }
  | { type: "skipped"; why: string }
  /** Its checks have passed, at the cost of counted calls. */
  | { type: "checked" }
  /** Attached to the local bus, which says nothing about the bus's own connection. */
  | { type: "ready"; isNewBus: boolean }
  | { type: "connected" | "disconnected" }
  | { type: "dropped"; line: string };

export interface Ending {
  problem: string;
  /** `precondition`: another connection holds the app, or the event is not subscribed. */
  kind: "passing" | "precondition" | "setup";
}

export interface ConsumerOptions {
  cli: LarkCli;
  /** How long lark-cli is left to connect, or to reconnect by itself. */
  reconnectMs: number;
}

/** Runs one child to its end, and says why it ended. Every exit is a failure, exit 0 included. */
export async function consume(
  { cli, reconnectMs }: ConsumerOptions,
  key: string,
  report: (report: Report) => void,
  signal: AbortSignal,
): Promise<Ending> {
  const child = cli.stream(["event", "consume", key, "--as=bot"], signal);
  // lark-cli puts no time limit on the calls that it makes before it listens.
  const startMs = Math.max(reconnectMs, MIN_START_MS);
  let isStuck = false;
  const deadline = setTimeout(() => {
    isStuck = child.kill("SIGKILL");
  }, startMs);
  readJsonLines(
    child.stdout,
    (value) => report({ type: "event", value }),
    (why) => report({ type: "skipped", why }),
  );
  let stderr = "";
  createInterface({ input: child.stderr }).on("line", (line) => {
    stderr = `${stderr}\n${line}`.slice(-STDERR_KEPT);
    const news = readStatusLine(line, stderr);
    if (news?.type === "ready") clearTimeout(deadline);
    if (news) report(news);
  });

  const { exitCode, signal: killedBy, code } = await child;
  clearTimeout(deadline);
  if (isStuck) return { kind: "passing", problem: `lark-cli was not ready after ${startMs / 1000} s` };
  const failure = readFailure(stderr);
  if (!failure)
    return { kind: "passing", problem: `lark-cli ended with ${killedBy ?? code ?? `exit code ${exitCode}`}` };
  const error = toCallError(failure);
  const kind = failure.subtype === "failed_precondition" ? "precondition" : isPassing(error) ? "passing" : "setup";
  return { kind, problem: error.message };
}

function readStatusLine(line: string, earlier: string): Report | undefined {
  if (line.startsWith("WARN:")) return { type: "dropped", line };
  if (line.startsWith("[event] consuming as")) return { type: "checked" };
  if (line.startsWith("[event] ready"))
    return { type: "ready", isNewBus: earlier.includes("[event] started bus daemon") };
  const source = /^\[source\] [\w-]+: (\w+)/.exec(line)?.[1];
  if (source && source !== "connecting") return { type: source === "connected" ? "connected" : "disconnected" };
  return undefined;
}
