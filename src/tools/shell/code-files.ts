import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { RUNS_AS_CODE } from "../../core/file-access.ts";

/** The files and folders below `folder` that later run as code. Links are not followed. */
export async function codeFilesIn(folder: string): Promise<string[]> {
  const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
  const found = await Promise.all(
    entries.map((entry) => {
      const path = join(folder, entry.name);
      if (RUNS_AS_CODE.has(entry.name.toLowerCase())) return [path];
      return entry.isDirectory() && entry.name !== "node_modules" ? codeFilesIn(path) : [];
    }),
  );
  return found.flat();
}
