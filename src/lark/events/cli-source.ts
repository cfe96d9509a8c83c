import { backoffMs } from "../../core/backoff.ts";
import type { Log } from "../../core/log.ts";
import type { Incoming } from "../../core/message.ts";
import type { Connection } from "../../core/status.ts";
import { MINUTE, pause, SECOND } from "../../core/time.ts";
import { MESSAGE_EVENT, messageEvent } from "../cli/event-line.ts";
import { faultyFields } from "../inbound/shapes.ts";
import { CliComments } from "./cli-comments.ts";
import { CliPresses } from "./cli-presses.ts";
import { type ConsumerOptions, consume, type Ending, RESTART, type Report } from "./consumer.ts";
import { EventSource, HEALTHY_MS } from "./source.ts";

/** A start that gets as far as its checks costs counted calls, so what only the owner can fix is tried rarely. */
const AWAIT_OWNER = { firstMs: 2 * SECOND, maxMs: 30 * MINUTE };
/** A new bus says `connected` only to consumers that are already attached, so that line may never come. */
const CONNECTED_LINE_WAIT_MS = 50;
const ASSUME_CONNECTED_MS = 1500;

export interface CliSourceOptions extends ConsumerOptions {
  /** Resolves to nothing if the platform does not say. */
  countConnections(signal: AbortSignal): Promise<number | undefined>;
  log: Log;
}

/** Events through `lark-cli event consume`. The child for messages stands for the connection; the others follow it. */
export class CliSource extends EventSource {
  #failures = 0;
  /** What happens unless the connection's state changes first. */
  #timer: NodeJS.Timeout | undefined;
  readonly #arrived: Incoming[] = [];
  readonly #presses: CliPresses;
  readonly #comments: CliComments;

  constructor(private readonly options: CliSourceOptions) {
    super(options.log);
    this.#presses = new CliPresses(this, options);
    this.#comments = new CliComments(this, options);
  }

  get hearsPresses(): boolean {
    return this.#presses.isReady;
  }

  get pressProblem(): string | undefined {
    return this.#presses.problem;
  }

  get commentProblem(): string | undefined {
    return this.#comments.problem;
  }

  protected async round(signal: AbortSignal): Promise<void> {
    const startedAt = Date.now();
    const { kind, problem } = await this.#runChildren(signal);
    this.#failures = Date.now() - startedAt > HEALTHY_MS ? 1 : this.#failures + 1;

    if (!signal.aborted) {
      this.become({ state: "restarting", problem });
      const hadRival = kind === "precondition" && (await this.#outlastRival(signal));
      if (!hadRival)
        await pause(backoffMs(this.#failures, kind === "passing" ? RESTART : AWAIT_OWNER, Math.random()), signal);
    }
    if (typeof signal.reason === "string") {
      this.become({ state: "restarting", problem: signal.reason });
      await this.#stopBus(["--force"]);
    }
  }

  protected async windUp(): Promise<void> {
    this.#handOver();
    // Left alone, the bus would acknowledge and discard events for 30 s more. It refuses if others still use it.
    await this.#stopBus([]);
  }

  protected override become(connection: Connection): void {
    this.#clearTimer();
    super.become(connection);
  }

  async #runChildren(signal: AbortSignal): Promise<Ending> {
    const others = new AbortController();
    let hearingOthers: Promise<unknown> | undefined;
    const report = (news: Report): void => {
      // Only now, since a bus that another child started would discard messages.
      if (news.type === "ready")
        hearingOthers = Promise.all([this.#presses.hear(others.signal), this.#comments.hear(others.signal)]);
      this.#take(news, signal);
    };
    const ending = await consume(this.options, MESSAGE_EVENT, report, signal);
    this.#clearTimer();
    others.abort();
    await hearingOthers;
    return ending;
  }

  /** Waits, on calls that are not counted, until no other connection holds the app. Says whether one did. */
  async #outlastRival(signal: AbortSignal): Promise<boolean> {
    let checks = 0;
    while (await this.options.countConnections(signal))
      await pause(backoffMs(++checks, RESTART, Math.random()), signal);
    return checks > 0;
  }

  #take(news: Report, signal: AbortSignal): void {
    if (news.type === "event") this.#receive(news.value);
    else if (news.type === "skipped") this.log.warn({ why: news.why }, "skipped an event line");
    else if (news.type === "checked") this.emit("spent", 1);
    else if (news.type === "dropped") {
      this.log.warn({ line: news.line }, "lark-cli dropped events");
      this.emit("dropped");
    } else if (news.type === "disconnected") this.#awaitReconnection();
    else if (news.type === "ready" && news.isNewBus)
      this.#timer = setTimeout(() => this.#confirmConnection(signal), CONNECTED_LINE_WAIT_MS);
    else this.#noteConnection();
  }

  #noteConnection(): void {
    // If it was only assumed to be listening, the gap has lasted until now.
    if (this.connection.state === "listening") this.emit("dropped");
    else this.become({ state: "listening" });
  }

  #awaitReconnection(): void {
    if (this.connection.state === "reconnecting") return;
    this.become({ state: "reconnecting", problem: "the connection to Feishu dropped" });
    this.#timer = setTimeout(() => this.rebuild("lark-cli did not reconnect"), this.options.reconnectMs);
  }

  /** The bus found no connection when it started, so one that Feishu counts now is its own. */
  async #confirmConnection(signal: AbortSignal): Promise<void> {
    const timer = setTimeout(() => this.become({ state: "listening" }), ASSUME_CONNECTED_MS);
    this.#timer = timer;
    const count = await this.options.countConnections(signal);
    if (count && this.#timer === timer && !signal.aborted) this.become({ state: "listening" });
  }

  #receive(value: unknown): void {
    const { data, error } = messageEvent.safeParse(value);
    if (error) {
      this.log.warn({ why: "not a message event", fields: faultyFields(error) }, "skipped an event line");
      return;
    }
    this.lastEventAt = Date.now();
    // A warning of loss comes on the other pipe. Two turns of the event loop are sure to include a look at that.
    if (this.#arrived.push(data) === 1) setImmediate(() => setImmediate(() => this.#handOver()));
  }

  #handOver(): void {
    if (this.#arrived.length === 0) return;
    if (this.connection.state === "starting") this.become({ state: "listening" });
    else if (this.connection.state !== "listening") this.emit("dropped");
    this.emit("messages", this.#arrived.splice(0));
  }

  async #stopBus(flags: string[]): Promise<void> {
    await this.options.cli
      .run(["event", "stop", ...flags], { timeoutMs: 6000 })
      .catch((error) => this.log.info({ error: error.message }, "left the event bus running"));
  }

  #clearTimer(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }
}
