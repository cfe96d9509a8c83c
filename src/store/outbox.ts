import { randomUUID } from "node:crypto";
import type { Parcel } from "../core/delivery.ts";
import { conversationOf, type Destination } from "../core/message.ts";
import type { Database, Value } from "./database.ts";

/** What a card is waiting for before it gets its last state. */
export type OpenFor = "turn" | "request";

export interface Outgoing {
  to: Destination;
  parcel: Parcel;
  /** Who is told if it cannot be delivered. Such reports have nobody, so that they cannot loop. */
  reportTo?: Destination;
  openFor?: OpenFor;
}

export interface Entry extends Outgoing {
  id: number;
  conversation: string;
  state: "pending" | "sent" | "failed";
  /** The idempotency key, and a time before its first use. */
  key: string;
  keyedAt: number;
  failures: number;
  /** An attempt may have arrived without our learning of it. */
  isInDoubt: boolean;
  messageId?: string;
}

interface Row extends Pick<Entry, "id" | "conversation" | "state" | "key" | "failures"> {
  keyed_at: number;
  destination: string;
  parcel: string;
  report_to: string | null;
  in_doubt: number;
  open_for: OpenFor | null;
  message_id: string | null;
}

export class Outbox {
  constructor(private readonly db: Database) {}

  add({ to, parcel, reportTo, openFor }: Outgoing): number {
    const [id = 0] = this.db.column<number>(
      `INSERT INTO outbox (conversation, key, keyed_at, destination, parcel, report_to, open_for)
       VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING id`,
      conversationOf(to),
      randomUUID(),
      Date.now(),
      JSON.stringify(to),
      JSON.stringify(parcel),
      reportTo ? JSON.stringify(reportTo) : null,
      openFor ?? null,
    );
    return id;
  }

  get(id: number): Entry | undefined {
    return this.#entries("id = ?", id)[0];
  }

  byMessage(messageId: string): Entry | undefined {
    return this.#entries("message_id = ?", messageId)[0];
  }

  next(conversation: string): Entry | undefined {
    return this.#entries("state = 'pending' AND conversation = ? ORDER BY id LIMIT 1", conversation)[0];
  }

  /** The first message, as opposed to an update, that waits behind this entry. */
  behind({ id, conversation }: Entry): Entry | undefined {
    const where =
      "state = 'pending' AND conversation = ? AND id > ? AND parcel ->> 'kind' <> 'update' ORDER BY id LIMIT 1";
    return this.#entries(where, conversation, id)[0];
  }

  openCards(openFor: OpenFor): Entry[] {
    return this.#entries("open_for = ?", openFor);
  }

  openTurnCard(conversation: string): Entry | undefined {
    return this.#entries("open_for = 'turn' AND conversation = ?", conversation)[0];
  }

  close(cardId: number): void {
    this.db.run("UPDATE outbox SET open_for = NULL WHERE id = ?", cardId);
  }

  /** Keeps the entry's place in its conversation, but gives it a new key, as the platform sees a new message. */
  replace(id: number, to: Destination, parcel: Parcel): void {
    this.db.run(
      "UPDATE outbox SET destination = ?, parcel = ?, key = ?, keyed_at = ?, failures = 0, in_doubt = 0 WHERE id = ?",
      JSON.stringify(to),
      JSON.stringify(parcel),
      randomUUID(),
      Date.now(),
      id,
    );
  }

  /** Keeps the key too, so that whichever version arrives first is the only one. */
  revise(id: number, parcel: Parcel): void {
    this.db.run("UPDATE outbox SET parcel = ? WHERE id = ?", JSON.stringify(parcel), id);
  }

  /** Gives the entry a queue of its own, where it holds nothing up, and returns that queue's name. */
  setAside(id: number): string {
    this.db.run("UPDATE outbox SET conversation = ? WHERE id = ?", `aside.${id}`, id);
    return `aside.${id}`;
  }

  recordFailure(id: number, mayHaveArrived: boolean): void {
    this.db.run(
      "UPDATE outbox SET failures = failures + 1, in_doubt = in_doubt OR ? WHERE id = ?",
      +mayHaveArrived,
      id,
    );
  }

  /** After a crash, the first entry of each conversation may have been on its way. */
  doubtFirstEntries(): void {
    this.db.run(
      "UPDATE outbox SET in_doubt = 1 WHERE id IN (SELECT min(id) FROM outbox WHERE state = 'pending' GROUP BY conversation)",
    );
  }

  clearDoubt(id: number): void {
    this.db.run("UPDATE outbox SET in_doubt = 0, keyed_at = ? WHERE id = ?", Date.now(), id);
  }

  finish(id: number, state: "sent" | "failed", messageId?: string): void {
    const sql = "UPDATE outbox SET state = ?, message_id = ?, finished_at = ? WHERE id = ?";
    this.db.run(sql, state, messageId ?? null, Date.now(), id);
  }

  hasSpokenIn(conversation: string): boolean {
    return (
      this.db.get("SELECT 1 FROM outbox WHERE state = 'sent' AND conversation = ? LIMIT 1", conversation) !== undefined
    );
  }

  pendingConversations(): string[] {
    return this.db.column("SELECT DISTINCT conversation FROM outbox WHERE state = 'pending'");
  }

  pendingFiles(): string[] {
    return this.db.column("SELECT parcel ->> 'path' AS path FROM outbox WHERE state = 'pending' AND path IS NOT NULL");
  }

  countPending(): number {
    return this.db.count("outbox WHERE state = 'pending'");
  }

  prune(finishedBefore: number): number {
    return this.db.run("DELETE FROM outbox WHERE open_for IS NULL AND finished_at < ?", finishedBefore);
  }

  #entries(where: string, ...values: Value[]): Entry[] {
    return this.db.all<Row>(`SELECT * FROM outbox WHERE ${where}`, ...values).map((row) => ({
      id: row.id,
      conversation: row.conversation,
      state: row.state,
      key: row.key,
      keyedAt: row.keyed_at,
      failures: row.failures,
      isInDoubt: row.in_doubt === 1,
      to: JSON.parse(row.destination),
      parcel: JSON.parse(row.parcel),
      reportTo: row.report_to ? JSON.parse(row.report_to) : undefined,
      openFor: row.open_for ?? undefined,
      messageId: row.message_id ?? undefined,
    }));
  }
}
