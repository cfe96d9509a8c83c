import { conversationOf, type Incoming, replyDestination } from "../core/message.ts";
import type { Database, Value } from "./database.ts";

/** `held` waits for an access decision, `waiting` for its turn, and `urgent` (a control command) for nothing. */
export type InboxState = "held" | "urgent" | "waiting" | "running" | "done";

export interface Accepted {
  id: number;
  conversation: string;
  message: Incoming;
  /** The command line that the message stands for, if any. */
  command?: string;
  /** When it was sent, or when someone asked for it to be tried again. */
  dueAt: number;
  /** Shared by the messages that are answered together. */
  turnId?: number;
  /** How often its turn has begun. */
  starts: number;
  /** Whether its turn has started a tool with side effects. */
  acted: boolean;
}

interface Row {
  id: number;
  conversation: string;
  message: string;
  command: string | null;
  due_at: number;
  turn_id: number | null;
  starts: number;
  acted: number;
}

const AMONG = "id IN (SELECT value FROM json_each(?))";
const UNFINISHED = "state IN ('held', 'urgent', 'waiting', 'running')";

export class Inbox {
  constructor(private readonly db: Database) {}

  has(messageId: string): boolean {
    return this.db.count("inbox WHERE message_id = ?", messageId) > 0;
  }

  add(message: Incoming, state: "held" | "urgent" | "waiting", command?: string, lane?: string): Accepted {
    return this.#rows(
      `INSERT INTO inbox (message_id, conversation, sender_id, message, command, due_at, state)
       VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING *`,
      message.id,
      lane ?? conversationOf(replyDestination(message)),
      message.senderId,
      JSON.stringify(message),
      command ?? null,
      message.sentAt,
      state,
    )[0] as Accepted;
  }

  inState(state: InboxState): Accepted[] {
    return this.#rows("SELECT * FROM inbox WHERE state = ? ORDER BY due_at, id", state);
  }

  /** Events can overtake each other, so the order is that of sending. */
  queue(conversation: string, state: InboxState, limit: number = -1): Accepted[] {
    const sql = "SELECT * FROM inbox WHERE state = ? AND conversation = ? ORDER BY due_at, id LIMIT ?";
    return this.#rows(sql, state, conversation, limit);
  }

  start(rows: Accepted[], turnId: number): void {
    this.db.run(
      `UPDATE inbox SET state = 'running', turn_id = ?, starts = starts + 1 WHERE ${AMONG}`,
      turnId,
      ids(rows),
    );
  }

  markActed(turnId: number): void {
    if (this.db.run("UPDATE inbox SET acted = 1 WHERE turn_id = ? AND acted = 0", turnId) > 0) this.db.flush();
  }

  /** Rows that had no turn of their own get one, so that they can be tried again together. */
  finish(rows: Accepted[]): void {
    this.db.run(
      `UPDATE inbox SET state = 'done', finished_at = ?, turn_id = coalesce(turn_id, ?) WHERE ${AMONG}`,
      Date.now(),
      rows[0]?.id ?? null,
      ids(rows),
    );
  }

  /** For a turn that was cut off before it had done anything. */
  putBack(rows: Accepted[]): void {
    this.db.run(`UPDATE inbox SET state = 'waiting' WHERE ${AMONG}`, ids(rows));
  }

  /** Queues finished messages again, as a new turn in the place of the command that asked for it. */
  reopen(rows: Accepted[], command: Accepted): void {
    this.db.run(
      `UPDATE inbox SET state = 'waiting', finished_at = NULL, acted = 0, starts = 0, turn_id = iif(id = ?, ?, NULL), due_at = ?
       WHERE ${AMONG}`,
      Math.min(...rows.map(({ id }) => id)),
      command.id,
      command.dueAt,
      ids(rows),
    );
  }

  /** Turns a command into an ordinary message with this text. */
  rewrite({ id, message }: Accepted, text: string): Accepted {
    const sql = "UPDATE inbox SET state = 'waiting', command = NULL, message = ? WHERE id = ? RETURNING *";
    return this.#rows(sql, JSON.stringify({ ...message, text }), id)[0] as Accepted;
  }

  remove(id: number): void {
    this.db.run("DELETE FROM inbox WHERE id = ?", id);
  }

  /** Takes the message out, unless it has had its outcome. */
  removeMessage(messageId: string): Accepted | undefined {
    return this.#rows("DELETE FROM inbox WHERE message_id = ? AND state <> 'done' RETURNING *", messageId)[0];
  }

  /** The messages of this person's last finished turn. */
  lastTurn(conversation: string, senderId: string): Accepted[] {
    return this.#rows(
      `SELECT * FROM inbox WHERE command IS NULL AND sender_id = ?2 AND turn_id = (
         SELECT turn_id FROM inbox WHERE conversation = ?1 AND sender_id = ?2 AND state = 'done' AND command IS NULL
         ORDER BY due_at DESC, id DESC LIMIT 1
       ) ORDER BY due_at, id`,
      conversation,
      senderId,
    );
  }

  /** The conversation's latest admitted messages, newest first. */
  recent(conversation: string): Incoming[] {
    const sql = "SELECT * FROM inbox WHERE conversation = ? AND +state <> 'held' ORDER BY id DESC LIMIT 20";
    return this.#rows(sql, conversation).map(({ message }) => message);
  }

  count(state: InboxState): number {
    return this.db.count("inbox WHERE state = ?", state);
  }

  countUnfinished(senderId?: string): number {
    return senderId
      ? this.db.count("inbox WHERE state <> 'done' AND sender_id = ?", senderId)
      : this.db.count("inbox WHERE state <> 'done'");
  }

  unfinishedConversations(): string[] {
    return this.db.column(`SELECT DISTINCT conversation FROM inbox WHERE ${UNFINISHED}`);
  }

  hasUnfinished(conversation: string): boolean {
    return this.db.count(`inbox WHERE ${UNFINISHED} AND conversation = ?`, conversation) > 0;
  }

  prune(finishedBefore: number): number {
    return this.db.run("DELETE FROM inbox WHERE state = 'done' AND finished_at < ?", finishedBefore);
  }

  #rows(sql: string, ...values: Value[]): Accepted[] {
    return this.db.all<Row>(sql, ...values).map((row) => ({
      id: row.id,
      conversation: row.conversation,
      message: JSON.parse(row.message),
      command: row.command ?? undefined,
      dueAt: row.due_at,
      turnId: row.turn_id ?? undefined,
      starts: row.starts,
      acted: row.acted === 1,
    }));
  }
}

function ids(rows: Accepted[]): string {
  return JSON.stringify(rows.map(({ id }) => id));
}
