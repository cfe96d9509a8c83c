import { randomUUID } from "node:crypto";
import type { Part } from "../core/channel.ts";
import { conversationOf, type Destination } from "../core/message.ts";
import type { Database } from "./database.ts";

export interface Outgoing {
  to: Destination;
  part: Part;
  /** Who is told if it cannot be delivered. Such reports have nobody, so that they cannot loop. */
  reportTo?: Destination;
}

export interface Pending extends Outgoing {
  id: number;
  /** The idempotency key. */
  key: string;
  failures: number;
}

interface Row {
  id: number;
  key: string;
  destination: string;
  part: string;
  report_to: string | null;
  failures: number;
}

export class Outbox {
  constructor(private readonly db: Database) {}

  add({ to, part, reportTo }: Outgoing): number {
    const [id = 0] = this.db.column<number>(
      "INSERT INTO outbox (conversation, key, destination, part, report_to) VALUES (?, ?, ?, ?, ?) RETURNING id",
      conversationOf(to),
      randomUUID(),
      JSON.stringify(to),
      JSON.stringify(part),
      reportTo ? JSON.stringify(reportTo) : null,
    );
    return id;
  }

  next(conversation: string): Pending | undefined {
    const row = this.db.get<Row>(
      "SELECT * FROM outbox WHERE state = 'pending' AND conversation = ? ORDER BY id LIMIT 1",
      conversation,
    );
    if (!row) return undefined;
    const { id, key, failures } = row;
    const reportTo = row.report_to ? JSON.parse(row.report_to) : undefined;
    return { id, key, failures, reportTo, to: JSON.parse(row.destination), part: JSON.parse(row.part) };
  }

  /** Keeps the row's place in its conversation, but gives it a new key, as the platform sees a new message. */
  change(id: number, to: Destination, part: Part): void {
    this.db.run(
      "UPDATE outbox SET destination = ?, part = ?, key = ?, failures = 0 WHERE id = ?",
      JSON.stringify(to),
      JSON.stringify(part),
      randomUUID(),
      id,
    );
  }

  keepUpload(id: number, part: Part): void {
    this.db.run("UPDATE outbox SET part = ? WHERE id = ?", JSON.stringify(part), id);
  }

  recordFailure(id: number, error: string): void {
    this.db.run("UPDATE outbox SET failures = failures + 1, error = ? WHERE id = ?", error, id);
  }

  finish(id: number, state: "sent" | "failed"): void {
    this.db.run("UPDATE outbox SET state = ?, finished_at = ? WHERE id = ?", state, Date.now(), id);
  }

  pendingConversations(): string[] {
    return this.db.column("SELECT DISTINCT conversation FROM outbox WHERE state = 'pending'");
  }

  pendingFiles(): string[] {
    return this.db.column("SELECT part ->> 'path' AS path FROM outbox WHERE state = 'pending' AND path IS NOT NULL");
  }

  countPending(): number {
    return this.db.column<number>("SELECT count(*) FROM outbox WHERE state = 'pending'")[0] ?? 0;
  }

  prune(finishedBefore: number): number {
    return this.db.run("DELETE FROM outbox WHERE state <> 'pending' AND finished_at < ?", finishedBefore);
  }
}
