import { stat } from "node:fs/promises";
import { basename, isAbsolute, relative, resolve, sep } from "node:path";
import picomatch from "picomatch";
import * as z from "zod";
import { isWithin } from "../core/file-access.ts";
import { head } from "../core/text.ts";
import { filesBelow, linesIn } from "./disk.ts";
import { lineMatcher, type Matcher, SlowPattern } from "./line-matcher.ts";
import { defineTool, permittedPath, type Tool, type ToolContext } from "./tool.ts";

const MAX_RESULTS = 200;
const MAX_LINE_LENGTH = 300;
const LEAD = 100;
const FILES_AT_ONCE = 64;

const find = defineTool({
  name: "find",
  description: "Find files by a glob such as *.md or src/**/*.ts. Skips .git and node_modules.",
  risk: "read",
  schema: z.object({ pattern: z.string().min(1), path: z.string().default(".") }),
  async run(args, context): Promise<string> {
    const found: string[] = [];
    for await (const file of matchingFiles(args.path, args.pattern, context)) {
      if (found.push(shown(file, context)) > MAX_RESULTS) break;
    }
    return listing(found);
  },
});

const grep = defineTool({
  name: "grep",
  description: "Search text files for a JavaScript regular expression. Skips .git and node_modules.",
  risk: "read",
  schema: z.object({
    pattern: z.string().min(1),
    path: z.string().default("."),
    glob: z.string().optional().describe("Only files that match, such as *.ts"),
    ignore_case: z.boolean().optional(),
  }),
  async run(args, context): Promise<string> {
    // The u flag rejects needless escapes such as \-, so only a pattern that depends on it gets it.
    const unicode = /\\[pu]\{|[\u{10000}-\u{10ffff}]/iu.test(args.pattern) ? "u" : "";
    const match = lineMatcher(new RegExp(args.pattern, unicode + (args.ignore_case ? "i" : "")));
    const found: string[] = [];
    let skipped = 0;
    for await (const files of inBatches(matchingFiles(args.path, args.glob || "**", context))) {
      for (const { hits, isWhole } of await Promise.all(files.map((file) => searchFile(file, match, context)))) {
        found.push(...hits);
        if (!isWhole) skipped++;
      }
      if (found.length > MAX_RESULTS) break;
    }
    return (
      listing(found) + (skipped > 0 ? `\n[Not searched: ${skipped} files that are unreadable or not UTF-8 text.]` : "")
    );
  },
});

export const searchTools: Tool[] = [grep, find];

/** A glob without a slash is matched against names, at any depth. */
async function* matchingFiles(path: string, glob: string, context: ToolContext): AsyncGenerator<string> {
  if (isAbsolute(glob) || glob.startsWith("~/")) {
    const parts = picomatch.scan(glob, { unescape: true });
    return yield* matchingFiles(parts.base, `./${parts.glob || "**"}`, context);
  }
  const root = await permittedPath(path, "read", context);
  if ((await stat(root)).isFile()) return yield root;
  const matches = picomatch(glob, { dot: true });
  const prefix = root.endsWith(sep) ? root : root + sep;
  // What lies in a readable folder is readable, short of a secret store. Judging every file would cost more than reading it.
  const stores = new Set(context.files.secretStores.map((store) => resolve(store).toLowerCase()));
  for await (const file of filesBelow(root, (child) => !stores.has(child.toLowerCase()), context.signal)) {
    if (matches(glob.includes("/") ? file.slice(prefix.length) : basename(file))) yield file;
  }
}

async function* inBatches(files: AsyncIterable<string>): AsyncGenerator<string[]> {
  const batch: string[] = [];
  for await (const file of files) if (batch.push(file) === FILES_AT_ONCE) yield batch.splice(0);
  yield batch;
}

async function searchFile(
  file: string,
  match: Matcher,
  context: ToolContext,
): Promise<{ hits: string[]; isWhole: boolean }> {
  const hits: string[] = [];
  let number = 0;
  try {
    for await (const lines of linesIn(file, context.mask, context.signal)) {
      const columns = await match(lines);
      for (const [index, line] of lines.entries()) {
        const column = columns[index] ?? -1;
        if (column >= 0) hits.push(`${shown(file, context)}:${number + index + 1}: ${excerpt(line, column)}`);
        if (hits.length > MAX_RESULTS) return { hits, isWhole: true };
      }
      number += lines.length;
    }
    return { hits, isWhole: true };
  } catch (error) {
    if (error instanceof SlowPattern || context.signal.aborted) throw error;
    return { hits, isWhole: false };
  }
}

function excerpt(line: string, column: number): string {
  if (line.length <= MAX_LINE_LENGTH) return line;
  const start = Math.max(0, column - LEAD);
  const text = head(line.slice(start), MAX_LINE_LENGTH).replace(/^[\udc00-\udfff]/, "");
  return `${start > 0 ? `[from column ${start + 1}] ` : ""}${text}${start + MAX_LINE_LENGTH < line.length ? "…" : ""}`;
}

function shown(file: string, { workspace }: ToolContext): string {
  return isWithin(file, workspace) ? relative(workspace, file) : file;
}

function listing(found: string[]): string {
  if (found.length <= MAX_RESULTS) return found.join("\n") || "Nothing found.";
  return `${found.slice(0, MAX_RESULTS).join("\n")}\n[Only the first ${MAX_RESULTS} are shown.]`;
}
