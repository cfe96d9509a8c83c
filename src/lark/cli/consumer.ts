import { EventEmitter } from "node:events";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { backoffMs } from "../../core/backoff.ts";
import type { Log } from "../../core/log.ts";
import type { Incoming } from "../../core/message.ts";
import { readJsonLines } from "../../processes/json-lines.ts";
import { MESSAGE_EVENT, messageEvent } from "./event-line.ts";
import { readFailure, toCallError } from "./failure.ts";
import type { LarkCli, Streaming } from "./program.ts";

const RESTART = { firstMs: 200, maxMs: 30_000 };
/** A child that lived this long resets the back-off. */
const HEALTHY_MS = 10_000;
/** A new bus says `connected` only to consumers that are already attached, so that line may never come. */
const CONNECTED_LINE_WAIT_MS = 1500;
const STDERR_KEPT = 8000;

export type Connection =
  { state: "starting" | "listening" | "stopped" } | { state: "reconnecting" | "restarting"; problem: string };

/** Keeps one `event consume` child alive. Every exit that was not asked for is a failure, exit 0 included. */
export class EventConsumer extends EventEmitter<{ message: [Incoming]; connection: [Connection] }> {
  connection: Connection = { state: "starting" };
  lastEventAt: number | undefined;
  readonly #stopping = new AbortController();
  #supervising: Promise<void> | undefined;

  constructor(
    private readonly cli: LarkCli,
    private readonly log: Log,
  ) {
    super();
  }

  start(): void {
    this.#supervising = this.#supervise();
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    await this.#supervising;
    // Left alone, the bus would acknowledge and discard events for 30 s more. It refuses if others still use it.
    await this.cli
      .run(["event", "stop"], { timeoutMs: 6000 })
      .catch((error) => this.log.info({ error: error.message }, "left the event bus running"));
    this.#become({ state: "stopped" });
  }

  async #supervise(): Promise<void> {
    const { signal } = this.#stopping;
    for (let failures = 1; !signal.aborted; failures++) {
      const startedAt = Date.now();
      const problem = await this.#consume(signal);
      if (signal.aborted) return;
      if (Date.now() - startedAt > HEALTHY_MS) failures = 1;
      this.#become({ state: "restarting", problem });
      await sleep(backoffMs(failures, RESTART, Math.random()), undefined, { signal }).catch(() => undefined);
    }
  }

  /** Runs one child to its end, and says why it ended. */
  async #consume(signal: AbortSignal): Promise<string> {
    const child = this.cli.stream(["event", "consume", MESSAGE_EVENT, "--as=bot"]);
    const end = (): void => {
      child.stdin.end();
      child.kill();
    };
    signal.addEventListener("abort", end);
    readJsonLines(
      child.stdout,
      (value) => this.#receive(value),
      (why) => this.log.warn({ why }, "skipped an event line"),
    );
    const stderr = await this.#follow(child);
    signal.removeEventListener("abort", end);

    const { exitCode, signal: killedBy, code } = await child;
    const failure = readFailure(stderr);
    return failure
      ? toCallError(failure).message
      : `lark-cli ended with ${killedBy ?? code ?? `exit code ${exitCode}`}`;
  }

  /** Tracks the connection from the child's stderr until it exits, and returns the end of that output. */
  async #follow(child: Streaming): Promise<string> {
    let tail = "";
    let isNewBus = false;
    let assumeConnected: NodeJS.Timeout | undefined;
    createInterface({ input: child.stderr }).on("line", (line) => {
      tail = `${tail}\n${line}`.slice(-STDERR_KEPT);
      const source = /^\[source\] [\w-]+: (\w+)/.exec(line)?.[1];
      if (line.startsWith("[event] started bus daemon")) isNewBus = true;
      else if (line.startsWith("[event] ready")) {
        assumeConnected = setTimeout(() => this.#become({ state: "listening" }), isNewBus ? CONNECTED_LINE_WAIT_MS : 0);
      } else if (source && source !== "connecting") {
        clearTimeout(assumeConnected);
        this.#become(
          source === "connected"
            ? { state: "listening" }
            : { state: "reconnecting", problem: "the connection to Feishu dropped" },
        );
      } else if (line.startsWith("WARN:")) this.log.warn({ line }, "lark-cli dropped events");
    });
    await child;
    clearTimeout(assumeConnected);
    return tail;
  }

  #receive(value: unknown): void {
    const event = messageEvent.safeParse(value);
    if (!event.success) {
      const fields = event.error.issues.map(({ path }) => path.join(".")).join(", ");
      this.log.warn({ why: "not a message event", fields }, "skipped an event line");
      return;
    }
    this.lastEventAt = Date.now();
    this.emit("message", event.data);
  }

  #become(connection: Connection): void {
    if (JSON.stringify(connection) === JSON.stringify(this.connection)) return;
    this.connection = connection;
    if ("problem" in connection) this.log.warn({ problem: connection.problem }, connection.state);
    else this.log.info({}, connection.state);
    this.emit("connection", connection);
  }
}
