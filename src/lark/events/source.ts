import { EventEmitter } from "node:events";
import type { Log } from "../../core/log.ts";
import type { Incoming, Press, Recall } from "../../core/message.ts";
import type { Connection } from "../../core/status.ts";
import { SECOND } from "../../core/time.ts";

/** A connection or a child that lived this long resets the back-off. */
export const HEALTHY_MS = 10 * SECOND;

export interface SourceEvents {
  /** In order of arrival. Whatever was known of a gap before them has been reported first. */
  messages: [Incoming[]];
  press: [Press];
  recall: [Recall];
  connection: [Connection];
  /** Events were lost although the connection stands. */
  dropped: [];
  /** The source has made this many counted calls by itself. */
  spent: [calls: number];
}

/** Where live events come from. It keeps itself connected, round after round, until it is stopped. */
export abstract class EventSource extends EventEmitter<SourceEvents> {
  connection: Connection = { state: "starting" };
  lastEventAt: number | undefined;
  abstract readonly hearsPresses: boolean;
  /** Why button presses cannot be heard, if they cannot. */
  abstract readonly pressProblem: string | undefined;
  /** The same for document comments. */
  abstract readonly commentProblem: string | undefined;
  #isStopping = false;
  #round = new AbortController();
  #supervising: Promise<void> | undefined;

  constructor(protected readonly log: Log) {
    super();
  }

  start(): void {
    this.#supervising = this.#supervise();
  }

  /** Drops the connection, and builds a new one at once. */
  rebuild(why: string): void {
    this.#round.abort(why);
  }

  async stop(): Promise<void> {
    this.#isStopping = true;
    this.#round.abort();
    await this.#supervising;
    await this.windUp();
    this.become({ state: "stopped" });
  }

  /** One connection, and the wait after it. The signal ends both, with `rebuild`'s text as its reason. */
  protected abstract round(signal: AbortSignal): Promise<void>;

  /** Hands over what the last round has left. */
  protected abstract windUp(): Promise<void>;

  protected become(connection: Connection): void {
    if (JSON.stringify(connection) === JSON.stringify(this.connection)) return;
    this.connection = connection;
    if ("problem" in connection) this.log.warn({ problem: connection.problem }, connection.state);
    else this.log.info({}, connection.state);
    this.emit("connection", connection);
  }

  async #supervise(): Promise<void> {
    while (!this.#isStopping) {
      this.#round = new AbortController();
      await this.round(this.#round.signal);
    }
  }
}
