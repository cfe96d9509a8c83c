import { realpathSync } from "node:fs";
import { mkdir, readdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { SetupError } from "../core/errors.ts";
import { isWithin } from "../core/file-access.ts";
import { type Bounds, readBytes, statOf } from "./files.ts";

const MAX_FILES = 20_000;
export const MAX_TREE_BYTES = 200_000_000;
/** An `.npmrc` can name programs for npm to run. */
const LEFT_OUT = new Set([".git", "node_modules", ".npmrc"]);

export function inside(folder: string): Bounds {
  const root = realpathSync.native(folder);
  return (real) => isWithin(real, root);
}

/** Relative paths, with `/`. A link counts only if it leads to a file within `bounds`. */
export async function filesOf(folder: string, bounds: Bounds): Promise<string[]> {
  const files: string[] = [];
  const folders = [""];
  for (const below of folders) {
    for (const entry of await readdir(join(folder, below), { withFileTypes: true })) {
      const path = join(folder, below, entry.name);
      if (LEFT_OUT.has(entry.name)) continue;
      if (entry.isDirectory()) folders.push(`${below}${entry.name}/`);
      else if (statOf(path)?.isFile() && bounds(realpathSync.native(path))) files.push(below + entry.name);
    }
    if (files.length + folders.length > MAX_FILES) throw new SetupError(`It has more than ${MAX_FILES} files.`);
  }
  return files.sort();
}

/** The copy holds no links. */
export async function copyTree(from: string, to: string, bounds: Bounds): Promise<void> {
  let size = 0;
  const files = await filesOf(from, bounds);
  await mkdir(to, { recursive: true, mode: 0o700 });
  for (const file of files) {
    const info = statOf(join(from, file));
    size += info?.size ?? 0;
    if (size > MAX_TREE_BYTES) throw new SetupError(`It is larger than ${MAX_TREE_BYTES / 1e6} MB.`);
    const bytes = readBytes(join(from, file), bounds, MAX_TREE_BYTES);
    await mkdir(dirname(join(to, file)), { recursive: true, mode: 0o700 });
    await writeFile(join(to, file), bytes, { mode: (info?.mode ?? 0) & 0o100 ? 0o700 : 0o600 });
  }
}
