import { conversationOf, type Incoming, replyDestination } from "../core/message.ts";
import type { Database } from "./database.ts";

/** `held` waits for an access decision, and `waiting` for its turn. */
export type InboxState = "held" | "waiting" | "running" | "done";

export interface Accepted {
  id: number;
  conversation: string;
  message: Incoming;
  /** Whether its turn has started a tool with side effects. */
  acted: boolean;
}

interface Row {
  id: number;
  conversation: string;
  message: string;
  acted: number;
}

export class Inbox {
  constructor(private readonly db: Database) {}

  /** Returns nothing for a message that has been seen before. */
  add(message: Incoming, state: "held" | "waiting"): Accepted | undefined {
    return this.#rows(
      `INSERT INTO inbox (message_id, conversation, message, sent_at, state) VALUES (?, ?, ?, ?, ?)
       ON CONFLICT DO NOTHING RETURNING *`,
      message.id,
      conversationOf(replyDestination(message)),
      JSON.stringify(message),
      message.sentAt,
      state,
    )[0];
  }

  inState(state: InboxState): Accepted[] {
    return this.#rows("SELECT * FROM inbox WHERE state = ? ORDER BY sent_at, id", state);
  }

  /** Events can overtake each other, so the next message is the one sent first. */
  next(conversation: string): Accepted | undefined {
    return this.#rows(
      "SELECT * FROM inbox WHERE state = 'waiting' AND conversation = ? ORDER BY sent_at, id LIMIT 1",
      conversation,
    )[0];
  }

  setState(id: number, state: InboxState): void {
    this.db.run(
      "UPDATE inbox SET state = ?, finished_at = ? WHERE id = ?",
      state,
      state === "done" ? Date.now() : null,
      id,
    );
  }

  markActed(id: number): void {
    this.db.run("UPDATE inbox SET acted = 1 WHERE id = ? AND acted = 0", id);
  }

  remove(id: number): void {
    this.db.run("DELETE FROM inbox WHERE id = ?", id);
  }

  /** The texts of the conversation's latest admitted messages. */
  recentTexts(conversation: string): string[] {
    return this.db.column(
      "SELECT message ->> 'text' FROM inbox WHERE conversation = ? AND state <> 'held' ORDER BY id DESC LIMIT 20",
      conversation,
    );
  }

  count(state: InboxState): number {
    return this.db.column<number>("SELECT count(*) FROM inbox WHERE state = ?", state)[0] ?? 0;
  }

  unfinishedConversations(): string[] {
    return this.db.column("SELECT DISTINCT conversation FROM inbox WHERE state IN ('held', 'waiting', 'running')");
  }

  hasUnfinished(conversation: string): boolean {
    const sql = "SELECT 1 FROM inbox WHERE state IN ('held', 'waiting', 'running') AND conversation = ? LIMIT 1";
    return this.db.get(sql, conversation) !== undefined;
  }

  prune(finishedBefore: number): number {
    return this.db.run("DELETE FROM inbox WHERE state = 'done' AND finished_at < ?", finishedBefore);
  }

  #rows(sql: string, ...values: (string | number)[]): Accepted[] {
    return this.db.all<Row>(sql, ...values).map(({ id, conversation, message, acted }) => ({
      id,
      conversation,
      message: JSON.parse(message),
      acted: acted === 1,
    }));
  }
}
