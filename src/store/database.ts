import { chmodSync } from "node:fs";
import { setImmediate as nextTurn } from "node:timers/promises";
import { DatabaseSync, type DatabaseSyncInstance, type StatementSyncInstance } from "@photostructure/sqlite";
import { messageOf, SetupError } from "../core/errors.ts";
import { MIGRATIONS } from "./migrations.ts";

export type Value = string | number | null;

/** "Roos". */
const APPLICATION_ID = 0x526f6f73;
const DAMAGED = "It is damaged, and has been left as it is. Restore it from a backup, or move it away to start afresh";
const DISK = "Free some space or check the disk, then start Roost again; nothing that was stored is lost";
/** By SQLite's own fixed wording, since the library leaves the result code off an error that comes while reading rows. */
const REMEDIES: [RegExp, string][] = [
  [/^(database or disk is full|disk I\/O error|attempt to write a readonly|unable to open database)/, DISK],
  [/^(database disk image is malformed|file is not a database|malformed database schema)/, DAMAGED],
];

export interface DatabaseOptions {
  migrations?: string[];
  /** Hears of a full disk or a damaged file, even where the caller swallows the error. */
  onFault?(fault: SetupError): void;
}

/** A commit outlives the process at once. It outlives a power cut after `flush`, which must precede whatever relies on it. */
export class Database {
  readonly #sqlite: DatabaseSyncInstance;
  readonly #statements = new Map<string, StatementSyncInstance>();
  readonly #onFault: DatabaseOptions["onFault"];
  #flushing: Promise<void> | undefined;

  constructor(
    private readonly path: string,
    { migrations = MIGRATIONS, onFault }: DatabaseOptions = {},
  ) {
    this.#sqlite = this.#guarded(() => new DatabaseSync(path, { timeout: 5000 }));
    // SQLite gives its other files the same mode.
    chmodSync(path, 0o600);
    this.#exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL");
    this.#migrate(migrations);
    this.#onFault = onFault;
  }

  /** Returns the number of rows changed. */
  run(sql: string, ...values: Value[]): number {
    return this.#guarded(() => Number(this.#prepared(sql).run(...values).changes));
  }

  all<Row>(sql: string, ...values: Value[]): Row[] {
    return this.#guarded(() => this.#prepared(sql).all(...values));
  }

  get<Row>(sql: string, ...values: Value[]): Row | undefined {
    return this.all<Row>(sql, ...values)[0];
  }

  /** The first column of each row. */
  column<Cell>(sql: string, ...values: Value[]): Cell[] {
    return this.all<Record<string, Cell>>(sql, ...values).map((row) => Object.values(row)[0] as Cell);
  }

  /** `rows` is what follows FROM. */
  count(rows: string, ...values: Value[]): number {
    return this.column<number>(`SELECT count(*) FROM ${rows}`, ...values)[0] ?? 0;
  }

  /** All of `work` is stored, or none. Transactions may nest. */
  transaction<Result>(work: () => Result): Result {
    const isInner = this.#sqlite.isTransaction;
    // IMMEDIATE, so that a write by another process makes this one wait and not fail.
    this.run(isInner ? "SAVEPOINT work" : "BEGIN IMMEDIATE");
    try {
      const result = work();
      this.run(isInner ? "RELEASE work" : "COMMIT");
      return result;
    } catch (error) {
      // After some errors, such as a full disk, SQLite has already rolled back.
      if (this.#sqlite.isTransaction) this.#exec(isInner ? "ROLLBACK TO work; RELEASE work" : "ROLLBACK");
      throw error;
    }
  }

  flush(): void {
    // SQLite syncs its log only as part of a commit, so this makes one.
    this.#exec(`PRAGMA synchronous = FULL; PRAGMA application_id = ${APPLICATION_ID}; PRAGMA synchronous = NORMAL`);
  }

  /** One flush for all who ask in the same moment. */
  flushed(): Promise<void> {
    this.#flushing ??= nextTurn().then(() => {
      this.#flushing = undefined;
      this.flush();
    });
    return this.#flushing;
  }

  /** Leaves everything in the one file, for whoever copies it. */
  close(): void {
    this.#exec("PRAGMA wal_checkpoint(TRUNCATE)");
    this.#sqlite.close();
  }

  #exec(sql: string): void {
    this.#guarded(() => this.#sqlite.exec(sql));
  }

  #prepared(sql: string): StatementSyncInstance {
    const statement = this.#statements.get(sql) ?? this.#sqlite.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }

  #guarded<Result>(work: () => Result): Result {
    try {
      return work();
    } catch (error) {
      const [, remedy] = REMEDIES.find(([wording]) => wording.test(messageOf(error))) ?? [];
      if (!remedy) throw error;
      const fault = new SetupError(`Cannot use ${this.path} (${messageOf(error)}). ${remedy}.`);
      this.#onFault?.(fault);
      throw fault;
    }
  }

  #migrate(migrations: string[]): void {
    const version = (): number => this.column<number>("PRAGMA user_version")[0] ?? 0;
    if (version() > migrations.length)
      throw new SetupError(`${this.path} was written by a newer Roost. Upgrade Roost to open it.`);
    if (version() === migrations.length) return;
    this.transaction(() => {
      for (const migration of migrations.slice(version())) this.#exec(migration);
      this.#exec(`PRAGMA user_version = ${migrations.length}`);
    });
  }
}
