import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { head } from "../../core/text.ts";
import { spawnTree } from "../../processes/spawn.ts";

const KEPT_START = 6000;
const KEPT_END = 12_000;
/** How long to wait for the last output, whose pipe a process that was left behind may hold open. */
const DRAIN_MS = 200;

/**
 * Runs its argument with both outputs on one real pipe. Node's own are sockets, on which `> /dev/stderr` fails.
 * `cat` ignores the first signal, so that it passes on a command's last words.
 */
const ON_ONE_PIPE = 'exec > >(trap "" TERM; exec /bin/cat) 2>&1; exec "$BASH" -c "$1" bash';

export interface Launch {
  line: string;
  cwd: string;
  env: NodeJS.ProcessEnv;
  timeoutMs: number;
}

export interface Ending {
  output: string;
  /** An exit code, the name of a signal, or why Roost ended the command. */
  status: number | NodeJS.Signals | "timed-out" | "stopped";
}

/** Resolves once the command has ended, and with it everything that it started. */
export async function runToEnd(bash: string, launch: Launch, stop: AbortSignal): Promise<Ending> {
  const { line, cwd, env, timeoutMs } = launch;
  const options = { cwd, env, extendEnv: false, stdin: "ignore", stderr: "ignore", buffer: false } as const;
  const { child, end } = spawnTree(bash, ["-c", ON_ONE_PIPE, "bash", line], { ...options, reject: false });
  if (child.pid === undefined) {
    await end();
    throw new Error(`The shell did not start (${(await child).code}).`);
  }
  const output = new BothEnds();
  child.stdout.setEncoding("utf8").on("data", (text: string) => output.add(text));

  const finished = new AbortController();
  const status = await Promise.race([
    once(child, "exit").then(([code, signal]) => (code ?? signal) as number | NodeJS.Signals),
    sleep(timeoutMs, "timed-out" as const, { signal: AbortSignal.any([stop, finished.signal]) }).catch(
      () => "stopped" as const,
    ),
  ]);
  finished.abort();
  const drained = (): Promise<unknown> => Promise.race([child, sleep(DRAIN_MS, undefined, { ref: false })]);
  if (typeof status === "number") await drained();
  await end();
  await drained();
  child.stdout.destroy();
  return { output: output.toString(), status };
}

/** The start and the end of a text of any length. */
class BothEnds {
  #start = "";
  #end = "";
  #length = 0;

  add(text: string): void {
    const first = this.#end === "" ? head(text, KEPT_START - this.#start.length) : "";
    this.#start += first;
    this.#end = (this.#end + text.slice(first.length)).slice(-KEPT_END);
    this.#length += text.length;
  }

  toString(): string {
    if (this.#length === this.#start.length + this.#end.length) return (this.#start + this.#end).trimEnd();
    // Half a word may be half a secret, which masking would not know.
    const start = this.#start.replace(/\s\S{0,500}$/, "");
    const end = this.#end.replace(/^\S{0,500}\s|^[\udc00-\udfff]/, "");
    return `${start}\n[… ${this.#length - start.length - end.length} characters left out …]\n${end}`.trimEnd();
  }
}
