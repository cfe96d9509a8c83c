import { mkdir, readdir, stat, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { z } from "zod";
import { head } from "../core/text.ts";
import { linesOf, readTextFile } from "./disk.ts";
import { defineTool, permittedPath, type Tool } from "./tool.ts";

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
    const lines = linesOf(await readTextFile(await permittedPath(args.path, "read", context)));
    const first = Math.floor(args.offset || 1);
    if (first > lines.length) throw new Error(`the file has only ${lines.length} lines`);
    const skipped = (args.column ?? 1) - 1;
    const wanted = lines
      .slice(first - 1, first - 1 + (args.limit ?? lines.length))
      .join("\n")
      .slice(skipped);

    const lineEnd = wanted.length > PAGE_LENGTH ? wanted.lastIndexOf("\n", PAGE_LENGTH) : wanted.length;
    if (lineEnd < 0) {
      const piece = head(wanted, PAGE_LENGTH);
      return `${piece}\n[The line goes on: offset ${first}, column ${skipped + piece.length + 1}.]`;
    }
    const page = wanted.slice(0, lineEnd);
    const next = first + page.split("\n").length;
    return next > lines.length ? page : `${page}\n[${lines.length} lines in all. The next offset is ${next}.]`;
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
    // `read` shows every line end as \n, whatever the file has.
    const passage = new RegExp(args.old_text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/\r?\n/g, "\\r?\\n"), "g");
    const count = text.match(passage)?.length ?? 0;
    if (count !== 1) throw new Error(`old_text occurs ${count} times in ${args.path}; it must occur exactly once`);
    const replacement = args.new_text.replace(/\r?\n/g, text.includes("\r\n") ? "\r\n" : "\n");
    await writeFile(
      file,
      text.replace(passage, () => replacement),
    );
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
