import { mkdir, readdir, stat, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import * as z from "zod";
import { holdsSecret, MASKED } from "../core/secrets.ts";
import { head } from "../core/text.ts";
import { LINE_END, linesIn, MAX_TEXT_BYTES, readRegularFile, readTextFile, regularFile } from "./disk.ts";
import { defineTool, permittedPath, type Tool, type ToolContext } from "./tool.ts";

const PAGE_LENGTH = 16_000;

const path = z.string().min(1);
const positive = z.coerce.number<number>().min(1);

const read = defineTool({
  name: "read",
  description: "Read a text file. A long file comes a page at a time.",
  risk: "read",
  schema: z.object({
    path,
    offset: z.coerce.number<number>().min(0).optional().describe("First line, from 1"),
    limit: positive.optional().describe("Number of lines"),
    column: positive.optional().describe("First character of the first line, for very long lines"),
  }),
  async run(args, context): Promise<string> {
    const file = await permittedPath(args.path, "read", context);
    await regularFile(file);
    const first = Math.floor(args.offset || 1);
    const skipped = (args.column ?? 1) - 1;
    let kept = "";
    let total = 0;
    for await (const lines of linesIn(file, context.mask, context.signal)) {
      for (const line of lines) {
        const isWanted = ++total >= first && total < first + (args.limit ?? Infinity);
        if (isWanted && kept.length <= skipped + PAGE_LENGTH + 1) kept += `${line}\n`;
      }
    }
    if (first > Math.max(1, total)) throw new Error(`the file has only ${total} lines`);
    const wanted = kept.slice(skipped, -1);

    const lineEnd = wanted.length > PAGE_LENGTH ? wanted.lastIndexOf("\n", PAGE_LENGTH) : wanted.length;
    if (lineEnd < 0) {
      const piece = head(wanted, PAGE_LENGTH);
      return `${piece}\n[The line goes on: offset ${first}, column ${skipped + piece.length + 1}.]`;
    }
    const page = wanted.slice(0, lineEnd);
    const next = first + page.split("\n").length;
    return next > total ? page : `${page}\n[${total} lines in all. The next offset is ${next}.]`;
  },
});

const write = defineTool({
  name: "write",
  description: "Create a file, or replace all of one. Missing folders are created.",
  risk: "write",
  schema: z.object({ path, content: z.string() }),
  async run(args, context): Promise<string> {
    const file = await permittedPath(args.path, "write", context, args.content);
    const existing = await stat(file).catch(() => undefined);
    if (existing && !existing.isFile()) throw new Error(`${args.path} is not a regular file`);
    if (existing) await protectSecrets(file, args.content, context);
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, args.content);
    return `Wrote ${Buffer.byteLength(args.content)} bytes to ${file}.`;
  },
});

const edit = defineTool({
  name: "edit",
  description: "Replace one passage of a text file. old_text must occur exactly once.",
  risk: "write",
  schema: z.object({ path, old_text: z.string().min(1), new_text: z.string() }),
  async run(args, context): Promise<string> {
    const change = `${args.old_text.replace(/^/gm, "- ")}\n${args.new_text.replace(/^/gm, "+ ")}`;
    const file = await permittedPath(args.path, "write", context, change);
    const text = await readTextFile(file);
    await protectSecrets(file, change, context);
    const [start, end] = locate(args.old_text, text);
    const replacement = args.new_text.replace(LINE_END, text.match(LINE_END)?.[0] ?? "\n");
    await writeFile(file, text.slice(0, start) + replacement + text.slice(end));
    return `Edited ${file}.`;
  },
});

const ls = defineTool({
  name: "ls",
  description: "List a folder. Folder names end with /.",
  risk: "read",
  schema: z.object({ path: z.string().default(".") }),
  async run(args, context): Promise<string> {
    const entries = await readdir(await permittedPath(args.path, "read", context), { withFileTypes: true });
    return entries
      .map((entry) => entry.name + (entry.isDirectory() ? "/" : ""))
      .sort()
      .join("\n");
  },
});

export const fileTools: Tool[] = [read, write, edit, ls];

/** The model reads a secret as a placeholder, and writing that back would destroy it. */
async function protectSecrets(file: string, text: string, { mask }: ToolContext): Promise<void> {
  if (text.includes(MASKED) && holdsSecret(await readRegularFile(file, MAX_TEXT_BYTES), mask))
    throw new Error(`Refused: ${MASKED} stands for a real secret in this file. Use edit, on a passage without it.`);
}

/** Where the passage starts and ends. `read` shows every line end as \n, whatever the file has. */
function locate(passage: string, text: string): [number, number] {
  const wanted = passage.replace(LINE_END, "\n");
  const shown = text.replace(LINE_END, "\n");
  const at = shown.indexOf(wanted);
  if (at < 0) throw new Error("old_text does not occur in the file");
  if (shown.includes(wanted, at + 1))
    throw new Error("old_text occurs more than once; give more of the text around it");
  const pairs = Array.from(text.matchAll(/\r\n/g), ({ index }) => index);
  const inFile = (offset: number): number => pairs.reduce((moved, pair) => (pair < moved ? moved + 1 : moved), offset);
  return [inFile(at), inFile(at + wanted.length)];
}
