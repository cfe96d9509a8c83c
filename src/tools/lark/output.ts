import { mkdir, mkdtemp, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { head } from "../../core/text.ts";
import type { ToolContext } from "../tool.ts";

const PAGE_LENGTH = 18_000;

/** Long output, such as a document or a skill, is kept whole in a file, so that the call need not be repeated. */
export async function pageOf(text: string, { files }: ToolContext): Promise<string> {
  if (text.length <= PAGE_LENGTH) return text;
  await mkdir(files.attachments, { recursive: true, mode: 0o700 });
  const path = join(await mkdtemp(join(files.attachments, "lark-")), "output.txt");
  await writeFile(path, text, { mode: 0o600 });
  const page = head(text, PAGE_LENGTH);
  const line = page.split("\n").length;
  return `${page}\n[Cut in line ${line}. All ${text.length} characters are in ${path}; use read or grep.]`;
}
