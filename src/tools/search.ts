import { stat } from "node:fs/promises";
import { basename, relative } from "node:path";
import { createContext, Script } from "node:vm";
import picomatch from "picomatch";
import { z } from "zod";
import { decideFile, isWithin } from "../core/file-access.ts";
import { head } from "../core/text.ts";
import { filesBelow, linesOf, readTextFile } from "./disk.ts";
import { defineTool, permittedPath, type Tool, type ToolContext } from "./tool.ts";

const MAX_RESULTS = 200;
const MAX_LINE_LENGTH = 300;
const MATCH_TIMEOUT_MS = 1000;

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
    const matchingLines = lineMatcher(new RegExp(args.pattern, args.ignore_case ? "i" : ""));
    const found: string[] = [];
    let skipped = 0;
    for await (const file of matchingFiles(args.path, args.glob || "**", context)) {
      const text = await readTextFile(file).catch(() => void skipped++);
      const lines = text === undefined ? [] : linesOf(text);
      const hits = matchingLines(lines).slice(0, MAX_RESULTS + 1);
      found.push(
        ...hits.map((index) => `${shown(file, context)}:${index + 1}: ${head(lines[index] ?? "", MAX_LINE_LENGTH)}`),
      );
      if (found.length > MAX_RESULTS) break;
    }
    return (
      listing(found) + (skipped > 0 ? `\n[Not searched: ${skipped} files that are too large or not UTF-8 text.]` : "")
    );
  },
});

export const searchTools: Tool[] = [grep, find];

async function* matchingFiles(path: string, glob: string, context: ToolContext): AsyncGenerator<string> {
  const root = await permittedPath(path, "read", context);
  if ((await stat(root)).isFile()) return yield root;
  const matches = picomatch(glob, { dot: true });
  const isReadable = (child: string): boolean => decideFile(child, "read", context.files).verdict === "allow";
  for await (const file of filesBelow(root, isReadable, context.signal)) {
    if (matches(relative(root, file)) || matches(basename(file))) yield file;
  }
}

/** A pattern can backtrack for hours, and only a `vm` time-out can interrupt it. */
function lineMatcher(pattern: RegExp): (lines: string[]) => number[] {
  const script = new Script("match()");
  const sandbox = createContext();
  return (lines) => {
    sandbox.match = (): number[] => lines.flatMap((line, index) => (pattern.test(line) ? [index] : []));
    try {
      return script.runInContext(sandbox, { timeout: MATCH_TIMEOUT_MS });
    } catch (error) {
      const timedOut = (error as { code?: string }).code === "ERR_SCRIPT_EXECUTION_TIMEOUT";
      throw timedOut ? new Error("the pattern is too slow; simplify it") : error;
    }
  };
}

function shown(file: string, { workspace }: ToolContext): string {
  return isWithin(file, workspace) ? relative(workspace, file) : file;
}

function listing(found: string[]): string {
  if (found.length <= MAX_RESULTS) return found.join("\n") || "Nothing found.";
  return `${found.slice(0, MAX_RESULTS).join("\n")}\n[Only the first ${MAX_RESULTS} are shown.]`;
}
