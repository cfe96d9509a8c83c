import type * as z from "zod";
import type { ToolStep } from "../../core/run.ts";
import { oneLine } from "../../core/text.ts";
import { subjectOf } from "../external/describe.ts";
import type { Host } from "../external/driver.ts";
import { type Handlers, handler } from "../external/json-rpc.ts";
import { Delta, type Item, ItemEvent, Retry, TokenUsage } from "./protocol.ts";

const TOOL_NAMES: Record<string, string> = {
  commandExecution: "shell",
  fileChange: "edit",
  mcpToolCall: "mcp",
  collabAgentToolCall: "agent",
  webSearch: "web_search",
  imageView: "view_image",
  imageGeneration: "generate_image",
};

export interface ThreadState {
  id?: string;
  model: string;
  turnId?: string;
  /** The items that have started and not ended. */
  running: Map<string, Item>;
}

/** Reports what Codex says and does. */
export function eventHandlers(host: Host, thread: ThreadState): Handlers {
  let isMidMessage = false;
  let hasStreamed = false;
  /** Subagents have threads of their own. */
  const own = <Params extends { threadId: string }>(
    schema: z.ZodType<Params>,
    handle: (params: Params) => void,
  ): Handlers[string] => handler(schema, (params) => params.threadId === thread.id && handle(params));
  const reasoning = own(Delta, ({ delta }) => host.emit({ type: "reasoning", delta }));

  return {
    "item/agentMessage/delta": own(Delta, ({ delta }) => {
      hasStreamed = true;
      host.emit({ type: "text", delta });
    }),
    "item/reasoning/summaryTextDelta": reasoning,
    "item/reasoning/textDelta": reasoning,

    "item/started": handler(ItemEvent, ({ threadId, item }) => {
      if (item.type in TOOL_NAMES) {
        thread.running.set(item.id, item);
        host.emit({ type: "tool", ...stepOf(item), status: "running" });
      } else if (item.type === "agentMessage" && threadId === thread.id) {
        host.beginMessage();
        isMidMessage = true;
        hasStreamed = false;
      }
    }),

    "item/completed": handler(ItemEvent, ({ threadId, item }) => {
      if (thread.running.delete(item.id)) {
        const status = item.status === "failed" || item.status === "declined" ? "failed" : "done";
        host.emit({ type: "tool", ...stepOf(item), status, output: item.aggregatedOutput ?? item.result?.content });
      } else if (item.type === "agentMessage" && threadId === thread.id) {
        if (!hasStreamed) host.emit({ type: "text", delta: item.text ?? "" });
        isMidMessage = false;
      }
    }),

    error: own(Retry, ({ willRetry }) => willRetry && isMidMessage && host.retractMessage()),

    "thread/tokenUsage/updated": own(TokenUsage, ({ turnId, tokenUsage }) => {
      // A resumed thread repeats its last figures.
      if (turnId === thread.turnId) host.emit({ type: "usage", model: thread.model, ...tokenUsage.last });
    }),
  };
}

function stepOf(item: Item): Omit<ToolStep, "status"> {
  const subject = item.command ?? item.changes?.map(({ path }) => path).join(", ") ?? item.path ?? item.query;
  const name = item.tool ?? TOOL_NAMES[item.type] ?? item.type;
  return { callId: item.id, name, subject: oneLine(subject ?? subjectOf(item.arguments)) };
}
