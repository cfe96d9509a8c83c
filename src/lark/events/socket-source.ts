import { setImmediate as nextTurn } from "node:timers/promises";
import { backoffMs } from "../../core/backoff.ts";
import { CallError } from "../../core/channel.ts";
import { messageOf } from "../../core/errors.ts";
import type { Log } from "../../core/log.ts";
import type { Incoming } from "../../core/message.ts";
import { MINUTE, pause, SECOND } from "../../core/time.ts";
import type { Credentials } from "../https/token.ts";
import { findEndpoint } from "./socket-endpoint.ts";
import { readEvent } from "./socket-events.ts";
import { EventSource, HEALTHY_MS } from "./source.ts";

const RECONNECT = { firstMs: 100, maxMs: 30 * SECOND };
const AWAIT_OWNER = { firstMs: 2 * SECOND, maxMs: 5 * MINUTE };

export interface SocketSourceOptions {
  credentials: Credentials;
  timeoutMs: number;
  log: Log;
}

/**
 * Events over a long connection of Roost's own. Listeners store what they are given before they return, and only
 * then is the event acknowledged.
 */
export class SocketSource extends EventSource {
  readonly pressProblem = undefined;
  readonly commentProblem = undefined;
  #failures = 0;
  #batch: { messages: Incoming[]; stored: Promise<void> } | undefined;

  constructor(private readonly options: SocketSourceOptions) {
    super(options.log);
  }

  get hearsPresses(): boolean {
    return this.connection.state === "listening";
  }

  protected async round(signal: AbortSignal): Promise<void> {
    const startedAt = Date.now();
    const ending = await this.#connect(signal).catch((error: unknown) => error);
    const wasHealthy = Date.now() - startedAt > HEALTHY_MS && this.connection.state === "listening";
    this.#failures = wasHealthy ? 1 : this.#failures + 1;

    if (!signal.aborted) {
      const needsOwner = ending instanceof CallError && ending.kind === "setup";
      this.become({ state: needsOwner ? "restarting" : "reconnecting", problem: messageOf(ending) });
      await pause(backoffMs(this.#failures, needsOwner ? AWAIT_OWNER : RECONNECT, Math.random()), signal);
    }
    if (typeof signal.reason === "string") this.become({ state: "reconnecting", problem: signal.reason });
  }

  protected async windUp(): Promise<void> {
    await this.#batch?.stored.catch(() => undefined);
  }

  async #connect(signal: AbortSignal): Promise<string> {
    const { credentials, timeoutMs } = this.options;
    const [endpoint, { holdConnection }] = await Promise.all([
      findEndpoint(credentials, timeoutMs, signal),
      import("./socket-connection.ts"),
    ]);
    return holdConnection(endpoint, {
      timeoutMs,
      signal,
      onOpen: (): void => this.become({ state: "listening" }),
      onEvent: (event): Promise<object | undefined> => this.#receive(event),
      onTrouble: (problem): void => this.log.warn({ problem }, "trouble on the connection"),
    });
  }

  /** Resolves to the answer that a press needs; without one, the person who pressed is shown an error. */
  async #receive(event: unknown): Promise<object | undefined> {
    const heard = readEvent(event);
    this.lastEventAt = Date.now();
    if (heard.type === "message") await this.#handOver(heard.message);
    else if (heard.type === "recall") this.emit("recall", heard.recall);
    else if (heard.type === "press") this.emit("press", heard.press);
    else if (heard.type === "unreadable") this.log.warn({ fields: heard.fields }, "skipped an event");
    return heard.type === "press" ? {} : undefined;
  }

  /** Messages that arrive together share one write to the disk. */
  #handOver(message: Incoming): Promise<void> {
    const messages = this.#batch?.messages ?? [];
    messages.push(message);
    this.#batch ??= {
      messages,
      stored: nextTurn().then(() => {
        this.#batch = undefined;
        this.emit("messages", messages);
      }),
    };
    return this.#batch.stored;
  }
}
