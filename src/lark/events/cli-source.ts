import { EventEmitter } from "node:events";
import { backoffMs } from "../../core/backoff.ts";
import type { Log } from "../../core/log.ts";
import type { Incoming } from "../../core/message.ts";
import type { Connection } from "../../core/status.ts";
import { HOUR, MINUTE, pause, SECOND } from "../../core/time.ts";
import { MESSAGE_EVENT, messageEvent, PRESS_EVENT, pressEvent } from "../cli/event-line.ts";
import { CliComments } from "../comments/cli-listener.ts";
import { type ConsumerOptions, consume, type Report } from "./consumer.ts";
import type { EventSource, SourceEvents } from "./source.ts";

const RESTART = { firstMs: 200, maxMs: 30 * SECOND };
/** A start that gets as far as its checks costs counted calls, so what only the owner can fix is tried rarely. */
const AWAIT_OWNER = { firstMs: 2 * SECOND, maxMs: 30 * MINUTE };
const AWAIT_SUBSCRIPTION = { firstMs: 5 * SECOND, maxMs: 6 * HOUR };
/** A child that lived this long resets the back-off. */
const HEALTHY_MS = 10 * SECOND;
/** A new bus says `connected` only to consumers that are already attached, so that line may never come. */
const CONNECTED_LINE_WAIT_MS = 50;
const ASSUME_CONNECTED_MS = 1500;

export interface CliSourceOptions extends ConsumerOptions {
  /** Resolves to nothing if the platform does not say. */
  countConnections(signal: AbortSignal): Promise<number | undefined>;
  log: Log;
}

/** Events through `lark-cli event consume`: one supervised child for messages, and one for button presses. */
export class CliSource extends EventEmitter<SourceEvents> implements EventSource {
  connection: Connection = { state: "starting" };
  lastEventAt: number | undefined;
  hearsPresses = false;
  pressProblem: string | undefined;
  #isStopping = false;
  /** Ends the present children, or the wait for the next. Its reason, if it is text, asks for a new bus. */
  #round = new AbortController();
  #supervising: Promise<void> | undefined;
  /** What happens unless the connection's state changes first. */
  #timer: NodeJS.Timeout | undefined;
  #arrived: Incoming[] = [];
  readonly #comments: CliComments;

  constructor(private readonly options: CliSourceOptions) {
    super();
    this.#comments = new CliComments({
      ...options,
      onComment: (comment): void => void this.emit("messages", [comment]),
      onSpent: (calls): void => void this.emit("spent", calls),
    });
  }

  get commentProblem(): string | undefined {
    return this.#comments.problem;
  }

  start(): void {
    this.#supervising = this.#supervise();
  }

  rebuild(why: string): void {
    this.#round.abort(why);
  }

  async stop(): Promise<void> {
    this.#isStopping = true;
    this.#round.abort();
    await this.#supervising;
    this.#handOver();
    // Left alone, the bus would acknowledge and discard events for 30 s more. It refuses if others still use it.
    await this.#stopBus([]);
    this.#become({ state: "stopped" });
  }

  async #supervise(): Promise<void> {
    for (let failures = 1; !this.#isStopping; failures++) {
      this.#round = new AbortController();
      const { signal } = this.#round;
      const startedAt = Date.now();
      const others = new AbortController();
      let hearingOthers: Promise<unknown> | undefined;
      const report = (news: Report): void => {
        // Only now, since a bus that the other child started would discard messages.
        if (news.type === "ready")
          hearingOthers = Promise.all([this.#hearPresses(others.signal), this.#comments.hear(others.signal)]);
        this.#take(news);
      };
      const { kind, problem } = await consume(this.options, MESSAGE_EVENT, report, signal);
      this.#clearTimer();
      others.abort();
      await hearingOthers;
      if (Date.now() - startedAt > HEALTHY_MS) failures = 1;

      if (!signal.aborted) {
        this.#become({ state: "restarting", problem });
        const hadRival = kind === "precondition" && (await this.#outlastRival(signal));
        if (!hadRival)
          await pause(backoffMs(failures, kind === "passing" ? RESTART : AWAIT_OWNER, Math.random()), signal);
      }
      if (typeof signal.reason === "string") {
        this.#become({ state: "restarting", problem: signal.reason });
        await this.#stopBus(["--force"]);
      }
    }
  }

  /** Waits, on calls that are not counted, until no other connection holds the app. Says whether one did. */
  async #outlastRival(signal: AbortSignal): Promise<boolean> {
    let checks = 0;
    while (await this.options.countConnections(signal))
      await pause(backoffMs(++checks, RESTART, Math.random()), signal);
    return checks > 0;
  }

  #take(news: Report): void {
    const { log, reconnectMs } = this.options;
    const { state } = this.connection;
    if (news.type === "event") this.#receive(news.value);
    else if (news.type === "skipped") log.warn({ why: news.why }, "skipped an event line");
    else if (news.type === "checked") this.emit("spent", 1);
    else if (news.type === "dropped") {
      log.warn({ line: news.line }, "lark-cli dropped events");
      this.emit("dropped");
    } else if (news.type === "disconnected") {
      if (state === "reconnecting") return;
      this.#become({ state: "reconnecting", problem: "the connection to Feishu dropped" });
      this.#timer = setTimeout(() => this.rebuild("lark-cli did not reconnect"), reconnectMs);
    } else if (news.type === "ready" && news.isNewBus) {
      this.#timer = setTimeout(() => this.#confirmConnection(), CONNECTED_LINE_WAIT_MS);
    } else if (state === "listening") {
      // It was only assumed to be listening, so the gap has lasted until now.
      this.emit("dropped");
    } else this.#become({ state: "listening" });
  }

  /** The bus found no connection when it started, so one that Feishu counts now is its own. */
  async #confirmConnection(): Promise<void> {
    const { signal } = this.#round;
    this.#timer = setTimeout(() => this.#become({ state: "listening" }), ASSUME_CONNECTED_MS);
    const timer = this.#timer;
    const count = await this.options.countConnections(signal);
    if (count && this.#timer === timer && !signal.aborted) this.#become({ state: "listening" });
  }

  #receive(value: unknown): void {
    const event = messageEvent.safeParse(value);
    if (!event.success) {
      const fields = event.error.issues.map(({ path }) => path.join(".")).join(", ");
      this.options.log.warn({ why: "not a message event", fields }, "skipped an event line");
      return;
    }
    this.lastEventAt = Date.now();
    // A warning of loss comes on the other pipe. Two turns of the event loop are sure to include a look at that.
    if (this.#arrived.push(event.data) === 1) setImmediate(() => setImmediate(() => this.#handOver()));
  }

  #handOver(): void {
    if (this.#arrived.length === 0) return;
    if (this.connection.state === "starting") this.#become({ state: "listening" });
    else if (this.connection.state !== "listening") this.emit("dropped");
    this.emit("messages", this.#arrived.splice(0));
  }

  async #hearPresses(signal: AbortSignal): Promise<void> {
    const report = (news: Report): void => {
      if (news.type === "ready") [this.hearsPresses, this.pressProblem] = [true, undefined];
      // lark-cli fetches the pressed card each time.
      if (news.type === "event") this.emit("spent", 1);
      const press = news.type === "event" && pressEvent.safeParse(news.value).data;
      if (press) this.emit("press", press);
      else if (news.type === "dropped") this.options.log.warn({ line: news.line }, "lark-cli dropped a button press");
    };
    for (let failures = 1; !signal.aborted; failures++) {
      const startedAt = Date.now();
      this.emit("spent", 2);
      const { kind, problem } = await consume(this.options, PRESS_EVENT, report, signal);
      this.hearsPresses = false;
      if (Date.now() - startedAt > HEALTHY_MS) failures = 1;
      if (!signal.aborted && kind !== "passing" && problem !== this.pressProblem) {
        this.pressProblem = problem;
        this.options.log.warn({ problem }, "buttons do not work; their typed forms do");
      }
      await pause(backoffMs(failures, kind === "passing" ? RESTART : AWAIT_SUBSCRIPTION, Math.random()), signal);
    }
  }

  async #stopBus(flags: string[]): Promise<void> {
    const { cli, log } = this.options;
    await cli
      .run(["event", "stop", ...flags], { timeoutMs: 6000 })
      .catch((error) => log.info({ error: error.message }, "left the event bus running"));
  }

  #clearTimer(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }

  #become(connection: Connection): void {
    this.#clearTimer();
    if (JSON.stringify(connection) === JSON.stringify(this.connection)) return;
    this.connection = connection;
    if ("problem" in connection) this.options.log.warn({ problem: connection.problem }, connection.state);
    else this.options.log.info({}, connection.state);
    this.emit("connection", connection);
  }
}
