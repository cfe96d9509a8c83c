import { type ChatType, conversationOf } from "../core/message.ts";
import type { Database } from "./database.ts";

export interface Source {
  chatId: string;
  threadId?: string;
  chatType: ChatType;
}

/** How far a chat or thread has been listed. Only a listing moves it, since live events can go missing unnoticed. */
export interface Cursor extends Source {
  conversation: string;
  /** Everything sent before this time has been through admission. */
  position: number;
  /** The number of the last gap that it has been checked for. */
  checkedGap: number;
  checkedAt: number;
  /** Why the platform will not list it. */
  problem?: string;
}

const FIELDS = `conversation, chat_id AS chatId, thread_id AS threadId, chat_type AS chatType, position,
  checked_gap AS checkedGap, checked_at AS checkedAt, problem`;

export class Cursors {
  constructor(private readonly db: Database) {}

  /** Begins to watch the source from `position`, or notes that it is still active. */
  watch({ chatId, threadId, chatType }: Source, position: number, activeAt: number, checkedGap: number = 0): void {
    this.db.run(
      `INSERT INTO cursors (conversation, chat_id, thread_id, chat_type, position, checked_at, active_at, checked_gap)
       VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET active_at = max(active_at, excluded.active_at)`,
      conversationOf({ id: chatId, thread: threadId ? { id: threadId } : undefined }),
      chatId,
      threadId ?? null,
      chatType,
      position,
      Date.now(),
      activeAt,
      checkedGap,
    );
  }

  get(conversation: string): Cursor | undefined {
    return this.#cursors("conversation = ?", conversation)[0];
  }

  /** The most recently active of those not yet checked for this gap. */
  due(gap: number, limit: number): Cursor[] {
    return this.#cursors("checked_gap < ? ORDER BY active_at DESC LIMIT ?", gap, limit);
  }

  countDue(gap: number): number {
    return this.db.count("cursors WHERE checked_gap < ?", gap);
  }

  unlistable(): Cursor[] {
    return this.#cursors("problem IS NOT NULL ORDER BY active_at DESC LIMIT 10");
  }

  advance(conversation: string, position: number): void {
    this.db.run("UPDATE cursors SET position = max(position, ?) WHERE conversation = ?", position, conversation);
  }

  markChecked(conversation: string, gap: number, problem?: string): void {
    const sql = "UPDATE cursors SET checked_gap = ?, checked_at = ?, problem = ? WHERE conversation = ?";
    this.db.run(sql, gap, Date.now(), problem ?? null, conversation);
  }

  noteProblem(conversation: string, problem: string): void {
    this.db.run("UPDATE cursors SET problem = ? WHERE conversation = ?", problem, conversation);
  }

  /** Each thread costs a call after every gap, so quiet ones are let go. */
  pruneThreads(activeBefore: number): number {
    return this.db.run("DELETE FROM cursors WHERE thread_id IS NOT NULL AND active_at < ?", activeBefore);
  }

  #cursors(where: string, ...values: (string | number)[]): Cursor[] {
    return this.db
      .all<Cursor>(`SELECT ${FIELDS} FROM cursors WHERE ${where}`, ...values)
      .map((row) => ({ ...row, threadId: row.threadId ?? undefined, problem: row.problem ?? undefined }));
  }
}
