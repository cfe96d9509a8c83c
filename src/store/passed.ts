import type { Incoming } from "../core/message.ts";
import type { Refusal } from "../core/status.ts";
import type { Database } from "./database.ts";

/** Messages that were let pass, without their content. A later invitation or policy must not bring them back to life. */
export class Passed {
  constructor(private readonly db: Database) {}

  has(messageId: string): boolean {
    return this.db.count("passed WHERE message_id = ?", messageId) > 0;
  }

  add({ id, senderId, chatId }: Pick<Incoming, "id" | "senderId" | "chatId">, refusal?: string): void {
    this.db.run("INSERT INTO passed VALUES (?, ?, ?, ?, ?)", id, senderId, chatId, refusal ?? null, Date.now());
  }

  recentRefusals(): Refusal[] {
    return this.db.all(
      `SELECT at, sender_id AS senderId, chat_id AS chatId, refusal AS reason FROM passed
       WHERE refusal IS NOT NULL ORDER BY at DESC LIMIT 10`,
    );
  }

  prune(before: number): number {
    return this.db.run("DELETE FROM passed WHERE at < ?", before);
  }
}
