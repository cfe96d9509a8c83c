import { isUtf8 } from "node:buffer";
import type { Stats } from "node:fs";
import { open, readdir, readFile, stat } from "node:fs/promises";
import { basename, join } from "node:path";
import type { Mask } from "../core/secrets.ts";

export const MAX_TEXT_BYTES = 20_000_000;
export const LINE_END = /\r\n?|\n/g;
const BLOCK_BYTES = 65_536;
const NOT_SEARCHED = new Set([".git", "node_modules"]);

/** Refuses devices and pipes, whose reading would never end. */
export async function regularFile(path: string): Promise<Stats> {
  const info = await stat(path);
  if (!info.isFile()) throw new Error(`${basename(path)} is ${info.isDirectory() ? "a folder" : "not a regular file"}`);
  return info;
}

export async function readRegularFile(path: string, maxBytes: number): Promise<Buffer> {
  const info = await regularFile(path);
  if (info.size > maxBytes) throw new Error(`${basename(path)} is larger than the limit of ${maxBytes / 1e6} MB`);
  return readFile(path);
}

/** A byte-order mark is kept, so that an edit leaves it in place. */
export async function readTextFile(path: string): Promise<string> {
  return decode(await readRegularFile(path, MAX_TEXT_BYTES), path);
}

/** The lines of a regular file of any size, a block at a time. They are masked first, as a secret once cut cannot be. */
export async function* linesIn(path: string, mask: Mask, signal: AbortSignal): AsyncGenerator<string[]> {
  const file = await open(path);
  try {
    let rest = Buffer.alloc(0);
    // Most files are small, and a search reads thousands.
    let block = Buffer.allocUnsafe(BLOCK_BYTES / 8);
    let isFirst = true;
    for (let isLast = false; !isLast; ) {
      signal.throwIfAborted();
      if (rest.length > MAX_TEXT_BYTES)
        throw new Error(`${basename(path)} has a line of over ${MAX_TEXT_BYTES / 1e6} MB`);
      const { bytesRead } = await file.read(block);
      const bytes = Buffer.concat([rest, block.subarray(0, bytesRead)]);
      // Growing with an unfinished line keeps the copying linear.
      if (bytesRead === block.length && bytesRead < Math.max(BLOCK_BYTES, rest.length))
        block = Buffer.allocUnsafe(2 * bytesRead);
      isLast = bytesRead === 0;
      // A carriage return at the very end may be half of a line end.
      const end = isLast ? bytes.length : Math.max(bytes.lastIndexOf("\n"), bytes.lastIndexOf("\r", -2)) + 1;
      rest = bytes.subarray(end);
      if (end === 0) continue;
      const text = mask(decode(bytes.subarray(0, end), path));
      const lines = (isFirst ? text.replace(/^\ufeff/, "") : text).split(LINE_END);
      isFirst = false;
      yield lines.at(-1) === "" ? lines.slice(0, -1) : lines;
    }
  } finally {
    await file.close();
  }
}

function decode(bytes: Buffer, path: string): string {
  if (!isUtf8(bytes)) throw new Error(`${basename(path)} is not UTF-8 text`);
  return bytes.toString();
}

/** The files below `folder`, in name order. Links are not followed, and unreadable folders are passed over. */
export async function* filesBelow(
  folder: string,
  mayEnter: (path: string) => boolean,
  signal: AbortSignal,
): AsyncGenerator<string> {
  signal.throwIfAborted();
  const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    const child = join(folder, entry.name);
    if (NOT_SEARCHED.has(entry.name) || !mayEnter(child)) continue;
    if (entry.isDirectory()) yield* filesBelow(child, mayEnter, signal);
    else if (entry.isFile()) yield child;
  }
}
