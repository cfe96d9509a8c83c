import { createInterface } from "node:readline";
import { isPassing } from "../../core/channel.ts";
import { readJsonLines } from "../../processes/json-lines.ts";
import { readFailure, toCallError } from "../cli/failure.ts";
import type { LarkCli } from "../cli/program.ts";

const STDERR_KEPT = 8000;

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

/** Runs one child to its end, and says why it ended. Every exit is a failure, exit 0 included. */
export async function consume(
  cli: LarkCli,
  key: string,
  report: (report: Report) => void,
  signal: AbortSignal,
): Promise<Ending> {
  const child = cli.stream(["event", "consume", key, "--as=bot"], signal);
  readJsonLines(
    child.stdout,
    (value) => report({ type: "event", value }),
    (why) => report({ type: "skipped", why }),
  );
  let stderr = "";
  createInterface({ input: child.stderr }).on("line", (line) => {
    stderr = `${stderr}\n${line}`.slice(-STDERR_KEPT);
    const news = readStatusLine(line, stderr);
    if (news) report(news);
  });

  const { exitCode, signal: killedBy, code } = await child;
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
