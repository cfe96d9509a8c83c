import type { EventEmitter } from "node:events";
import type { Incoming, Press, Recall } from "../../core/message.ts";
import type { Connection } from "../../core/status.ts";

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

/** Where live events come from. It keeps itself connected until it is stopped. */
export interface EventSource extends EventEmitter<SourceEvents> {
  readonly connection: Connection;
  readonly lastEventAt: number | undefined;
  readonly hearsPresses: boolean;
  /** Why button presses cannot be heard, if they cannot. */
  readonly pressProblem: string | undefined;
  /** The same for document comments. */
  readonly commentProblem: string | undefined;
  start(): void;
  /** Drops the connection, and builds a new one at once. */
  rebuild(why: string): void;
  stop(): Promise<void>;
}
