import type { Database } from "./database.ts";

/** Small values by scope and name: counters, and what has been chosen in a chat. */
export class Notes {
  constructor(private readonly db: Database) {}

  get<Value>(scope: string, name: string): Value | undefined {
    const [json] = this.db.column<string>("SELECT value FROM notes WHERE scope = ? AND name = ?", scope, name);
    return json === undefined ? undefined : JSON.parse(json);
  }

  all<Value>(scope: string): Map<string, Value> {
    const rows = this.db.all<{ name: string; value: string }>(
      "SELECT * FROM notes WHERE scope = ? ORDER BY name",
      scope,
    );
    return new Map(rows.map(({ name, value }) => [name, JSON.parse(value)]));
  }

  /** `undefined` deletes the note. */
  set(scope: string, name: string, value: unknown): void {
    if (value === undefined) this.db.run("DELETE FROM notes WHERE scope = ? AND name = ?", scope, name);
    else this.db.run("INSERT OR REPLACE INTO notes VALUES (?, ?, ?)", scope, name, JSON.stringify(value));
  }
}
