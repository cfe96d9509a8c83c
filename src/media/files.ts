import { mkdir, mkdtemp, writeFile } from "node:fs/promises";
import { join } from "node:path";

/** File systems allow 255 bytes, and a character takes up to four. */
const MAX_NAME_LENGTH = 60;

/** Saves a file in a folder of its own, which lets it keep its name. Returns its path. */
export async function saveFile(folder: string, name: string, content: Buffer | string): Promise<string> {
  const path = join(await newFolderIn(folder, "received"), safeName(name));
  await writeFile(path, content, { mode: 0o600 });
  return path;
}

/** `parent` is made too, since a conversation has no folder until something is kept for it. */
export async function newFolderIn(parent: string, label: string): Promise<string> {
  await mkdir(parent, { recursive: true, mode: 0o700 });
  return mkdtemp(join(parent, `${label}-`));
}

function safeName(name: string): string {
  const plain = [...name.normalize().replace(/[^\p{L}\p{M}\p{N}._ ()-]/gu, "_")].slice(-MAX_NAME_LENGTH).join("");
  return plain.replace(/^[. -]+/, "").trimEnd() || "file";
}
