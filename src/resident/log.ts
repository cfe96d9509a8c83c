import { mkdirSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import pino from "pino";
import type { Log } from "../core/log.ts";
import type { Mask } from "../core/secrets.ts";
import { formatLogLine, LOG_NAME } from "./log-format.ts";

const ROTATE_BYTES = 5_000_000;

export interface LogFile {
  log: Log;
  /** Starts a new file if this one has grown large. */
  rotate(): void;
}

/** JSON lines in a file, and readable ones on `echo`. Writes are synchronous, so a crash loses none. */
export function openLog(folder: string, mask: Mask, echo?: (line: string) => void): LogFile {
  mkdirSync(folder, { recursive: true });
  const path = join(folder, LOG_NAME);
  const file = pino.destination({ dest: path, sync: true, mode: 0o600 });
  const write = (line: string): void => {
    const masked = mask(line);
    file.write(masked);
    echo?.(formatLogLine(masked));
  };
  return {
    log: pino({ base: undefined, formatters: { level: (level): object => ({ level }) } }, { write }),
    rotate(): void {
      if ((statSync(path, { throwIfNoEntry: false })?.size ?? 0) < ROTATE_BYTES) return;
      renameSync(path, join(folder, `roost-${new Date().toISOString().replaceAll(":", "-")}.log`));
      file.reopen();
    },
  };
}
