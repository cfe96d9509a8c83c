import type { History, PastTurn, Transcript } from "../core/transcript.ts";
import type { Database } from "./database.ts";

export class StoredHistory implements History {
  constructor(private readonly db: Database) {}

  load(session: string): Transcript {
    const [summary = ""] = this.db.column<string>("SELECT summary FROM summaries WHERE session = ?", session);
    const rows = this.db.all<{ id: number; entries: string }>(
      "SELECT id, entries FROM turns WHERE session = ? AND summarised_at IS NULL ORDER BY position",
      session,
    );
    return { summary, turns: rows.map(({ id, entries }) => ({ id, entries: JSON.parse(entries) })) };
  }

  saveTurn(session: string, { id, entries }: PastTurn): void {
    this.db.run(
      "INSERT INTO turns (id, session, entries) VALUES (?, ?, ?) ON CONFLICT (id) DO UPDATE SET entries = excluded.entries",
      id,
      session,
      JSON.stringify(entries),
    );
  }

  saveSummary(session: string, summary: string, covered: number[]): void {
    this.db.transaction(() => {
      this.db.run("INSERT OR REPLACE INTO summaries VALUES (?, ?)", session, summary);
      this.db.run(
        "UPDATE turns SET summarised_at = ? WHERE id IN (SELECT value FROM json_each(?))",
        Date.now(),
        JSON.stringify(covered),
      );
    });
  }

  prune(summarisedBefore: number): number {
    return this.db.run("DELETE FROM turns WHERE summarised_at < ?", summarisedBefore);
  }
}
