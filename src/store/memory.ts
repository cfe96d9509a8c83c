import { createHash } from "node:crypto";
import type { Person } from "../core/access.ts";
import type { ChatType } from "../core/message.ts";
import type { Database } from "./database.ts";

/** Whose memory, and where. A group sees what was kept in that group; a direct chat, all of the person's own. */
export interface Scope {
  person: string;
  /** The group's id, or empty for the direct chat. */
  place: string;
}

/** A fact, something that the person said, or an answer that they got. */
export type Kind = "fact" | "said" | "answered";

export interface Remembered {
  id: number;
  kind: Kind;
  place: string;
  text: string;
  at: number;
}

const SCRIPTS_WITHOUT_SPACES = "[\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Hangul}\\p{sc=Thai}]";
const CHARACTER = new RegExp(SCRIPTS_WITHOUT_SPACES, "gu");
const PAUSE = new RegExp(`(?<=${SCRIPTS_WITHOUT_SPACES})[\\p{P}\\s]+(?=${SCRIPTS_WITHOUT_SPACES})`, "gu");
const MAX_TERMS = 12;
/** Ranking every match of a common word would take too long. */
const RANKED = 1000;

const FIELDS = "id, kind, place, text, at";
const VISIBLE = "person = ?1 AND ?2 IN ('', place)";

/** The owner has one memory, in Feishu and in a terminal, where their id may not be known. */
export function scopeOf({ id, role }: Person, chat: { id: string; type: ChatType }): Scope {
  return { person: role === "owner" ? role : id, place: chat.type === "direct" ? "" : chat.id };
}

export class Memory {
  constructor(private readonly db: Database) {}

  add({ person, place }: Scope, kind: Kind, text: string): number {
    return this.db.transaction(() => {
      const sql = "INSERT INTO memories (person, place, kind, text, at) VALUES (?, ?, ?, ?, ?) RETURNING id";
      const [id = 0] = this.db.column<number>(sql, person, place, kind, text, Date.now());
      const scopes = [tokenOf({ person, place: "" }), tokenOf({ person, place })].join(" ");
      this.db.run(`INSERT INTO ${indexOf(kind)} (rowid, words, scopes) VALUES (?, ?, ?)`, id, spaced(text), scopes);
      return id;
    });
  }

  /** Stores one turn, and drops those from before `keptSince`. */
  addExchange(scope: Scope, exchange: Record<Exclude<Kind, "fact">, string>, keptSince: number): void {
    this.db.transaction(() => {
      for (const kind of ["said", "answered"] as const) if (exchange[kind]) this.add(scope, kind, exchange[kind]);
      // A few at a time, so that a shorter setting does not hold up one turn for long.
      const old = "SELECT id FROM memories WHERE kind <> 'fact' AND at < ? LIMIT 500";
      this.db.run(`DELETE FROM memories WHERE id IN (${old})`, keptSince);
    });
  }

  /** Newest first. */
  facts({ person, place }: Scope, limit: number = -1): Remembered[] {
    const sql = `SELECT ${FIELDS} FROM memories WHERE kind = 'fact' AND ${VISIBLE} ORDER BY id DESC LIMIT ?3`;
    return this.db.all(sql, person, place, limit);
  }

  count({ person, place }: Scope): number {
    return this.db.count(`memories WHERE ${VISIBLE}`, person, place);
  }

  /** Facts, then messages. Of each, the newest that hold every word, or else the best that hold some. */
  search(scope: Scope, query: string, limit: number): Remembered[] {
    const given = query.split(/[\s,，、;；]+/);
    return (["fact", "said"] as const).map(indexOf).flatMap((index) => {
      const exact = this.#matches(index, scope, expression(given, "AND"), limit);
      return exact.length > 0 ? exact : this.#matches(index, scope, expression(wordsIn(query), "OR"), limit, "ranked");
    });
  }

  /** Returns how many of them were this scope's to forget. */
  forget({ person, place }: Scope, ids: number[]): number {
    const sql = `DELETE FROM memories WHERE id IN (SELECT value FROM json_each(?3)) AND +${VISIBLE}`;
    return this.db.run(sql, person, place, JSON.stringify(ids));
  }

  forgetAll({ person, place }: Scope): number {
    return this.db.run(`DELETE FROM memories WHERE ${VISIBLE}`, person, place);
  }

  #matches(index: string, { person, place }: Scope, match: string, limit: number, ranked?: "ranked"): Remembered[] {
    if (!match) return [];
    const newest = `SELECT ${FIELDS}, ${ranked ? `bm25(${index}, 1, 0)` : "0"} AS score FROM ${index} CROSS JOIN memories ON id = ${index}.rowid
      WHERE ${index} MATCH ?3 AND ${VISIBLE} ORDER BY ${index}.rowid DESC LIMIT ${ranked ? RANKED : "?4"}`;
    return this.db.all(
      `SELECT ${FIELDS} FROM (${newest}) ORDER BY score, id DESC LIMIT ?4`,
      person,
      place,
      `scopes: ${tokenOf({ person, place })} AND words: (${match})`,
      limit,
    );
  }
}

/** Lets the index pass over other scopes' rows. What may be seen is still decided by `VISIBLE`. */
function tokenOf({ person, place }: Scope): string {
  return createHash("sha256").update(`${person} ${place}`).digest("hex").slice(0, 12);
}

/** Facts have an index of their own, so that no number of messages crowds them out. */
function indexOf(kind: Kind): string {
  return kind === "fact" ? "fact_words" : "message_words";
}

/**
 * Makes each Chinese character a token, so that a word of any length is a phrase. A pause between two becomes a token
 * too, so that 飞书 is not found in 起飞，书.
 */
function spaced(text: string): string {
  return text.normalize("NFKC").replace(PAUSE, " \ue000 ").replace(CHARACTER, " $& ");
}

/** Quoted, so that nothing in a query is syntax. */
function expression(terms: string[], operator: "AND" | "OR"): string {
  return [...new Set(terms.filter((term) => /[\p{L}\p{N}]/u.test(term)))]
    .slice(0, MAX_TERMS)
    .map((term) => `"${spaced(term).replace(/["\0]/g, " ")}"`)
    .join(` ${operator} `);
}

/** The dictionary's words, and the query's own. A lone character matches too much. */
function wordsIn(query: string): string[] {
  const segments = new Intl.Segmenter("zh", { granularity: "word" }).segment(query);
  return [...query.split(/\s+/), ...Array.from(segments, ({ segment }) => segment)].filter((word) => word.length > 1);
}
