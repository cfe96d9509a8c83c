import { randomBytes } from "node:crypto";
import type { Role } from "../core/access.ts";
import type { Database } from "./database.ts";

/** One history. A conversation has one current session, and can go back to its earlier ones. */
export interface Session {
  id: string;
  /** The start of its first message; empty while it is unused. */
  title: string;
  usedAt: number;
  /** The group's discussion before this time has been shown to the agent, or belongs to an earlier session. */
  readUntil: number;
}

const BESIDE = "-others";
const FIELDS = "id, title, used_at AS usedAt, read_until AS readUntil";
const NEXT_POSITION = "(SELECT coalesce(max(position), 0) + 1 FROM sessions WHERE conversation = ?1)";

export class Sessions {
  constructor(private readonly db: Database) {}

  current(conversation: string): Session {
    const sql = `SELECT ${FIELDS} FROM sessions WHERE conversation = ? ORDER BY position DESC LIMIT 1`;
    return this.db.get<Session>(sql, conversation) ?? this.begin(conversation, 0);
  }

  conversationOf(id: string): string | undefined {
    return this.db.column<string>("SELECT conversation FROM sessions WHERE id = ?", id)[0];
  }

  begin(conversation: string, readUntil: number): Session {
    return this.db.get<Session>(
      `INSERT INTO sessions (conversation, id, position, used_at, read_until) VALUES (?1, ?2, ${NEXT_POSITION}, ?3, ?4)
       RETURNING ${FIELDS}`,
      conversation,
      randomBytes(6).toString("hex"),
      Date.now(),
      readUntil,
    ) as Session;
  }

  /** Makes one of the conversation's own sessions current again. */
  resume(conversation: string, id: string): Session | undefined {
    const sql = `UPDATE sessions SET position = ${NEXT_POSITION} WHERE conversation = ?1 AND id = ?2 RETURNING ${FIELDS}`;
    return this.db.get<Session>(sql, conversation, id);
  }

  /** It becomes that conversation's current session. */
  move(id: string, conversation: string): void {
    this.db.run(`UPDATE sessions SET conversation = ?1, position = ${NEXT_POSITION} WHERE id = ?2`, conversation, id);
  }

  /** Those that have been used, latest first. */
  recent(conversation: string, limit: number): Session[] {
    const sql = `SELECT ${FIELDS} FROM sessions WHERE conversation = ? AND title <> '' ORDER BY position DESC LIMIT ?`;
    return this.db.all(sql, conversation, limit);
  }

  /** The title is kept from the first turn. */
  use(id: string, title: string): void {
    this.db.run(
      "UPDATE sessions SET used_at = ?, title = iif(title = '', ?, title) WHERE id = ?",
      Date.now(),
      title,
      id,
    );
  }

  markRead(id: string, until: number): void {
    this.db.run("UPDATE sessions SET read_until = max(read_until, ?) WHERE id = ?", until, id);
  }

  /** Keeps the session for the owner. From now on other people's turns have one of their own beside it. */
  seal(id: string): void {
    this.db.run(
      `INSERT OR IGNORE INTO sessions (id, conversation, position, used_at)
       SELECT id || '${BESIDE}', conversation, 0, used_at FROM sessions WHERE id = ?`,
      id,
    );
  }

  currentFor(conversation: string, role: Role): Session {
    const session = this.current(conversation);
    if (role === "owner") return session;
    return this.db.get<Session>(`SELECT ${FIELDS} FROM sessions WHERE id = ?`, session.id + BESIDE) ?? session;
  }
}
