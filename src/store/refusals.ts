import type { Incoming } from "../core/message.ts";
import type { Database } from "./database.ts";

const KEPT = 10;

export interface Refusal {
  at: number;
  senderId: string;
  chatId: string;
  reason: string;
}

/** The latest messages that got no answer, without their content. */
export class Refusals {
  constructor(private readonly db: Database) {}

  add({ id, senderId, chatId }: Incoming, reason: string): void {
    this.db.transaction(() => {
      this.db.run(
        "INSERT INTO refusals VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
        id,
        senderId,
        chatId,
        reason,
        Date.now(),
      );
      this.db.run("DELETE FROM refusals WHERE rowid <= (SELECT max(rowid) FROM refusals) - ?", KEPT);
    });
  }

  recent(): Refusal[] {
    return this.db.all("SELECT at, sender_id AS senderId, chat_id AS chatId, reason FROM refusals ORDER BY rowid DESC");
  }
}
