import { chmodSync } from "node:fs";
import { DatabaseSync } from "@photostructure/sqlite";

const SQLITE_BUSY = 5;

/**
 * Takes the lock at `path` and returns its release, or nothing if another process holds it. It is SQLite's own file
 * lock, which the operating system drops when the holder dies, however it dies.
 */
export function tryLock(path: string): (() => void) | undefined {
  const file = new DatabaseSync(path, { timeout: 100 });
  chmodSync(path, 0o600);
  try {
    file.exec("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE");
    return () => file.close();
  } catch (error) {
    file.close();
    if (error instanceof Error && "errcode" in error && error.errcode === SQLITE_BUSY) return undefined;
    throw error;
  }
}
