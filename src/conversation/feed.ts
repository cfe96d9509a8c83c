import { EventEmitter } from "node:events";
import type { Part } from "../core/channel.ts";
import type { Incoming } from "../core/message.ts";
import type { RunEvent } from "../core/run.ts";
import { isTerminal } from "../core/terminal.ts";
import type { Words } from "../core/words.ts";
import type { Notes } from "../store/notes.ts";
import type { Request } from "./requests/requests.ts";

const UNSEEN_KEPT = 20;

export type TurnEvent = RunEvent | { type: "start" };

export type Happening =
  | TurnEvent
  | { type: "accepted"; message: Incoming }
  | { type: "request"; request: Request }
  | { type: "settled"; code: string; outcome: Words }
  | { type: "posted"; part: Part }
  /** A message has had its outcome, so the queue or the session may have changed. */
  | { type: "answered" };

/** What happens in each conversation, for a terminal to show. */
export class Feed {
  readonly #watchers = new EventEmitter<Record<string, [Happening]>>().setMaxListeners(0);

  constructor(private readonly notes: Notes) {}

  /** A terminal has no chat to hold what is posted in its absence, so that is kept for its return. */
  tell(conversation: string, happening: Happening): void {
    const isSeen = this.#watchers.emit(conversation, happening);
    if (isSeen || happening.type !== "posted" || !isTerminal(conversation)) return;
    this.notes.set("unseen", conversation, [...this.#unseen(conversation), happening].slice(-UNSEEN_KEPT));
  }

  /** Returns the end of the watch. */
  watch(conversation: string, watcher: (happening: Happening) => void): () => void {
    for (const happening of this.#unseen(conversation)) watcher(happening);
    this.notes.set("unseen", conversation, undefined);
    this.#watchers.on(conversation, watcher);
    return (): void => void this.#watchers.off(conversation, watcher);
  }

  #unseen(conversation: string): Happening[] {
    return this.notes.get("unseen", conversation) ?? [];
  }
}
