import { DatabaseSync, type DatabaseSyncInstance, type StatementSyncInstance } from "@photostructure/sqlite";
import { messageOf, SetupError } from "../core/errors.ts";
import { MIGRATIONS } from "./migrations.ts";

type Value = string | number | null;

export class Database {
  readonly #sqlite: DatabaseSyncInstance;
  readonly #statements = new Map<string, StatementSyncInstance>();

  constructor(path: string, migrations: string[] = MIGRATIONS) {
    try {
      this.#sqlite = new DatabaseSync(path, { timeout: 5000 });
      // FULL, because an accepted message must outlive a power cut too.
      this.#sqlite.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL");
      this.#migrate(path, migrations);
    } catch (error) {
      if (error instanceof SetupError) throw error;
      throw new SetupError(
        `Cannot open ${path}: ${messageOf(error)}. Check the disk, or move the file away to start afresh.`,
      );
    }
  }

  /** Returns the number of rows changed. */
  run(sql: string, ...values: Value[]): number {
    return Number(this.#prepared(sql).run(...values).changes);
  }

  all<Row>(sql: string, ...values: Value[]): Row[] {
    return this.#prepared(sql).all(...values);
  }

  get<Row>(sql: string, ...values: Value[]): Row | undefined {
    return this.all<Row>(sql, ...values)[0];
  }

  /** The first column of each row. */
  column<Cell>(sql: string, ...values: Value[]): Cell[] {
    return this.all<Record<string, Cell>>(sql, ...values).map((row) => Object.values(row)[0] as Cell);
  }

  /** All of `work` is stored, or none. Transactions may nest. */
  transaction<Result>(work: () => Result): Result {
    this.#sqlite.exec("SAVEPOINT work");
    try {
      const result = work();
      this.#sqlite.exec("RELEASE work");
      return result;
    } catch (error) {
      // After some errors, such as a full disk, SQLite has already rolled back.
      if (this.#sqlite.isTransaction) this.#sqlite.exec("ROLLBACK TO work; RELEASE work");
      throw error;
    }
  }

  close(): void {
    this.#sqlite.close();
  }

  #prepared(sql: string): StatementSyncInstance {
    const statement = this.#statements.get(sql) ?? this.#sqlite.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }

  #migrate(path: string, migrations: string[]): void {
    const [version = 0] = this.column<number>("PRAGMA user_version");
    if (version > migrations.length)
      throw new SetupError(`${path} was written by a newer Roost. Upgrade Roost to open it.`);
    if (version === migrations.length) return;
    this.transaction(() => {
      for (const migration of migrations.slice(version)) this.#sqlite.exec(migration);
      this.#sqlite.exec(`PRAGMA user_version = ${migrations.length}`);
    });
  }
}
