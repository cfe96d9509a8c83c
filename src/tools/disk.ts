import { readdir, readFile, stat } from "node:fs/promises";
import { basename, join } from "node:path";

export const MAX_TEXT_BYTES = 20_000_000;
const NOT_SEARCHED = new Set([".git", "node_modules"]);

/** Refuses devices and pipes, whose reading would never end. */
export async function readRegularFile(path: string, maxBytes: number): Promise<Buffer> {
  const info = await stat(path);
  if (!info.isFile()) throw new Error(`${basename(path)} is ${info.isDirectory() ? "a folder" : "not a regular file"}`);
  if (info.size > maxBytes) throw new Error(`${basename(path)} is larger than the limit of ${maxBytes / 1e6} MB`);
  return readFile(path);
}

/** A byte-order mark is kept, so that an edit leaves it in place. */
export async function readTextFile(path: string): Promise<string> {
  const bytes = await readRegularFile(path, MAX_TEXT_BYTES);
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    throw new Error(`${basename(path)} is not UTF-8 text`);
  }
}

export function linesOf(text: string): string[] {
  return text
    .replace(/^\ufeff/, "")
    .replace(/\r?\n$/, "")
    .split(/\r?\n/);
}

/** The files at or below `path`, in name order. Links are not followed, and unreadable folders are passed over. */
export async function* filesBelow(
  path: string,
  mayEnter: (path: string) => boolean,
  signal: AbortSignal,
): AsyncGenerator<string> {
  signal.throwIfAborted();
  const entries = await readdir(path, { withFileTypes: true }).catch(() => []);
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    const child = join(path, entry.name);
    if (NOT_SEARCHED.has(entry.name) || !mayEnter(child)) continue;
    if (entry.isDirectory()) yield* filesBelow(child, mayEnter, signal);
    else if (entry.isFile()) yield child;
  }
}
