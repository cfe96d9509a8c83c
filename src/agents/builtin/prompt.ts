import { readFile } from "node:fs/promises";
import { extname } from "node:path";
import type {
  ChatCompletionContentPart,
  ChatCompletionMessageParam,
  ChatCompletionTool,
} from "openai/resources/chat/completions";
import * as z from "zod";
import type { Briefing } from "../../core/run.ts";
import type { ToolSpec } from "../../core/tool.ts";
import type { AssistantEntry, Entry } from "../../core/transcript.ts";
import { dataUrl } from "../../media/pictures.ts";
import type { Prompt } from "../../models/completion.ts";
import { parseArguments } from "../../models/tool-calls.ts";
import { type Context, entriesToSend, sendsReasoning } from "./context.ts";
import { systemPrompt } from "./system-prompt.ts";

/** Stands in where a provider demands reasoning that we never had. Some refuse an empty string. */
const NO_REASONING = " ";

export async function toPrompt(context: Context, workspace: string, briefing?: Briefing): Promise<Prompt> {
  const entries = entriesToSend(context);
  const withReasoning = sendsReasoning(context, entries);
  const messages = await Promise.all(entries.map((entry) => toMessage(entry, withReasoning)));
  return {
    messages: [{ role: "system", content: systemPrompt(workspace, context.summary, briefing) }, ...messages],
    ...(context.tools.length > 0 && { tools: context.tools.map(toFunction) }),
  };
}

/** Converting every schema anew would add milliseconds to each model call. */
const converted = new WeakMap<z.ZodType, Record<string, unknown>>();

export function toFunction({ name, description, schema }: ToolSpec): ChatCompletionTool {
  const { $schema: _, ...parameters } = converted.get(schema) ?? z.toJSONSchema(schema, { io: "input" });
  converted.set(schema, parameters);
  return { type: "function", function: { name, description, parameters } };
}

async function toMessage(entry: Entry, withReasoning: boolean): Promise<ChatCompletionMessageParam> {
  if (entry.role === "tool") return { role: "tool", tool_call_id: entry.callId, content: entry.text };
  if (entry.role === "assistant") return toAssistantMessage(entry, withReasoning);
  if (entry.pictures.length === 0) return { role: "user", content: entry.text };
  return {
    role: "user",
    content: [...(await Promise.all(entry.pictures.map(toPicturePart))), { type: "text", text: entry.text }],
  };
}

function toAssistantMessage(
  { text, reasoning, calls }: AssistantEntry,
  withReasoning: boolean,
): ChatCompletionMessageParam {
  // A malformed call has been answered with an error; sent back as it came, it would be refused for ever.
  const toolCalls = calls.map(({ id, name, args }) => ({
    id,
    type: "function" as const,
    function: { name: name.replace(/[^\w-]/g, "_").slice(0, 64), arguments: parseArguments(args) ? args : "{}" },
  }));
  return {
    role: "assistant",
    content: text,
    ...(toolCalls.length > 0 && { tool_calls: toolCalls }),
    ...(withReasoning && { reasoning_content: reasoning || NO_REASONING }),
  };
}

async function toPicturePart(path: string): Promise<ChatCompletionContentPart> {
  const bytes = await readFile(path).catch(() => undefined);
  if (!bytes) return { type: "text", text: "(This picture has since been deleted.)" };
  return { type: "image_url", image_url: { url: dataUrl({ bytes, format: extname(path).slice(1) }) } };
}
