import * as z from "zod";
import { messageOf } from "../core/errors.ts";
import type { Mask } from "../core/secrets.ts";
import { clip } from "../core/text.ts";
import type { Toolbox, ToolResult } from "../core/tool.ts";
import { askTool } from "./ask.ts";
import { downloadTool } from "./download.ts";
import { drawTool } from "./draw.ts";
import { fileTools } from "./files.ts";
import { searchTools } from "./search.ts";
import { sendTools } from "./send.ts";
import type { Tool, ToolContext } from "./tool.ts";

const MAX_OUTPUT_LENGTH = 20_000;

/** The tools that need nothing but their turn's context. */
export const TOOLS: Tool[] = [...fileTools, ...searchTools, ...sendTools, downloadTool, drawTool, askTool];

export function openToolbox(all: Tool[], turn: Omit<ToolContext, "mask">, mask: Mask): Toolbox {
  const context = { ...turn, mask };
  const tools = all.filter(
    (tool) => tool.isOffered?.(context) ?? (tool.risk !== "write" || context.files.access !== "read-only"),
  );

  async function run(name: string, args: unknown): Promise<string> {
    context.signal.throwIfAborted();
    const tool = tools.find((candidate) => candidate.name === name);
    if (!tool)
      throw new Error(`There is no tool "${name}". Use one of: ${tools.map((known) => known.name).join(", ")}.`);
    const parsed = tool.schema.safeParse(withoutNulls(args));
    if (!parsed.success) throw new Error(z.prettifyError(parsed.error));
    if (tool.risk !== "read" && !tool.saysWhenItActs) context.willAct();
    return tool.run(parsed.data, context);
  }

  const result = (ok: boolean, output: string): ToolResult => ({
    ok,
    output: clip(mask(output), MAX_OUTPUT_LENGTH) || "(empty)",
  });
  return {
    specs: tools,
    call: (name, args): Promise<ToolResult> =>
      run(name, args).then(
        (output) => result(true, output),
        (error) => result(false, messageOf(error)),
      ),
  };
}

/** Models write `null` for an optional argument that they do not need. */
function withoutNulls(args: unknown): object {
  return Object.fromEntries(Object.entries(args ?? {}).filter(([, value]) => value !== null));
}
