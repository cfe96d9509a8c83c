import { existsSync, mkdirSync, realpathSync, renameSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { messageOf, SetupError } from "../core/errors.ts";

/** Replaces a file whole or not at all, readable by its owner alone. A link to it stays a link. */
export function writePrivate(path: string, content: string | Buffer): void {
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    const target = existsSync(path) ? realpathSync(path) : path;
    const draft = `${target}.${process.pid}.new`;
    writeFileSync(draft, content, { mode: 0o600, flush: true });
    renameSync(draft, target);
  } catch (error) {
    throw new SetupError(`Cannot write ${path}: ${messageOf(error)}`);
  }
}
