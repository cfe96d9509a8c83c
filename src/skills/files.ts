import {
  closeSync,
  constants,
  fstatSync,
  openSync,
  readdirSync,
  readFileSync,
  realpathSync,
  type Stats,
  statSync,
} from "node:fs";
import QuickLRU from "quick-lru";
import { messageOf } from "../core/errors.ts";

const MAX_BYTES = 1_000_000;

/** Says whether a real path may be read. */
export type Bounds = (real: string) => boolean;
export const ANYWHERE: Bounds = () => true;

/** Returns nothing if there is no such file, and throws an error that names it if it cannot be used. */
export type FileReader<Value> = (path: string, bounds: Bounds) => Value | undefined;

/** For files that every turn looks at: while one is unchanged, it is not read again. */
export function cachedReader<Value>(parse: (text: string, path: string) => Value): FileReader<Value> {
  const known = new QuickLRU<string, { stamp: string; value: Value }>({ maxSize: 2000 });
  return (path, bounds) => {
    try {
      const info = statOf(path);
      // The sandbox stands empty folders in for protected files.
      if (!info?.isFile()) return undefined;
      const stamp = `${info.dev} ${info.ino} ${info.size} ${info.ctimeMs}`;
      const kept = known.get(path);
      if (kept?.stamp === stamp && (bounds === ANYWHERE || bounds(realpathSync.native(path)))) return kept.value;
      const value = parse(readText(path, bounds), path);
      known.set(path, { stamp, value });
      return value;
    } catch (error) {
      throw new Error(`${path}: ${messageOf(error)}`);
    }
  };
}

/** Without a byte-order mark, and with `\n` for every line end. */
export function readText(path: string, bounds: Bounds): string {
  const bytes = readBytes(path, bounds, MAX_BYTES);
  try {
    if (bytes.includes(0)) throw new Error("it holds a zero byte");
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes).replace(/\r\n?/g, "\n");
  } catch (cause) {
    throw new Error("it is not UTF-8 text; save it as UTF-8", { cause });
  }
}

export function readBytes(path: string, bounds: Bounds, maxBytes: number): Buffer {
  const real = realpathSync.native(path);
  if (!bounds(real)) throw new Error("it leads outside its own folder");
  const file = openSync(real, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    const info = fstatSync(file);
    if (!info.isFile()) throw new Error("it is not a regular file");
    if (info.size > maxBytes) throw new Error(`it is larger than the limit of ${maxBytes / 1e6} MB`);
    // A command that runs in the workspace could have swapped in a link meanwhile.
    if (realpathSync.native(real) !== real || statSync(real).ino !== info.ino) throw new Error("it has just moved");
    return readFileSync(file);
  } finally {
    closeSync(file);
  }
}

/** In a fixed order, without hidden names. Anything but a folder has none. */
export function namesIn(folder: string): string[] {
  const names = statOf(folder)?.isDirectory() ? readdirSync(folder) : [];
  return names.filter((name) => !name.startsWith(".")).sort();
}

/** Nothing for a path that leads nowhere: missing, below a file, or round in a circle. */
export function statOf(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}
