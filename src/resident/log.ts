import { mkdirSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import pino from "pino";
import type { Log } from "../core/log.ts";
import type { Mask } from "../core/secrets.ts";
import type { LoggedError } from "../core/status.ts";
import { formatLogLine, LOG_NAME } from "./log-format.ts";

const ROTATE_BYTES = 5_000_000;
const ERRORS_KEPT = 5;

export interface LogFile {
  log: Log;
  /** The latest warnings and errors, newest first, each once. */
  errors(): LoggedError[];
  /** Starts a new file if this one has grown large. */
  rotate(): void;
}

/** JSON lines in a file, and readable ones on `echo`. Writes are synchronous, so a crash loses none. */
export function openLog(folder: string, mask: Mask, echo?: (line: string) => void): LogFile {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const path = join(folder, LOG_NAME);
  // A full disk is reported by the database. Until then, the log must neither throw nor pile up in memory.
  const file = pino
    .destination({ dest: path, sync: true, mode: 0o600, maxLength: ROTATE_BYTES })
    .on("error", () => undefined);
  let errors: LoggedError[] = [];
  const write = (line: string): void => {
    const masked = mask(line);
    file.write(masked);
    echo?.(formatLogLine(masked));
    if (masked.startsWith('{"level":"info"')) return;
    const { time, msg, error, problem, why, err } = JSON.parse(line);
    const text = [msg, error ?? problem ?? why ?? err?.message].filter(Boolean).join(": ");
    errors = [{ at: time, text }, ...errors.filter((other) => other.text !== text)].slice(0, ERRORS_KEPT);
  };
  return {
    log: pino({ base: undefined, formatters: { level: (level): object => ({ level }) } }, { write }),
    errors: (): LoggedError[] => errors,
    rotate(): void {
      if ((statSync(path, { throwIfNoEntry: false })?.size ?? 0) < ROTATE_BYTES) return;
      renameSync(path, join(folder, `roost-${new Date().toISOString().replaceAll(":", "-")}.log`));
      file.reopen();
    },
  };
}
