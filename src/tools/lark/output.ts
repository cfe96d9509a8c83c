import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { head } from "../../core/text.ts";
import { newFolderIn } from "../../media/files.ts";
import type { ToolContext } from "../tool.ts";

const PAGE_LENGTH = 18_000;

/** Long output, such as a document or a skill, is kept whole in a file, so that the call need not be repeated. */
export async function pageOf(output: string, { files, mask }: ToolContext): Promise<string> {
  const text = mask(output);
  if (text.length <= PAGE_LENGTH) return text;
  const path = join(await newFolderIn(files.attachments, "lark"), "output.txt");
  await writeFile(path, text, { mode: 0o600 });
  const page = head(text, PAGE_LENGTH);
  const line = page.split("\n").length;
  return `${page}\n[Cut in line ${line}. All ${text.length} characters are in ${path}; use read or grep.]`;
}
