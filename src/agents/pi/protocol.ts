import * as z from "zod";
import { Arguments, ResultText } from "../external/describe.ts";

const Dialog = z.object({
  type: z.literal("extension_ui_request"),
  id: z.string(),
  method: z.enum(["input", "editor", "select", "confirm"]),
  title: z.string(),
  message: z.string().default(""),
  placeholder: z.string().default(""),
  options: z.array(z.string()).default([]),
});
export type Dialog = z.infer<typeof Dialog>;

export const Message = z.discriminatedUnion("type", [
  Dialog,
  z.object({ type: z.literal("response"), id: z.string(), data: z.unknown().optional(), error: z.string().optional() }),
  z.object({ type: z.enum(["agent_start", "agent_settled", "auto_retry_start"]) }),
  z.object({ type: z.literal("message_start"), message: z.object({ role: z.literal("assistant") }) }),
  z.object({
    type: z.literal("message_update"),
    assistantMessageEvent: z.object({ type: z.enum(["text_delta", "thinking_delta"]), delta: z.string() }),
  }),
  z.object({
    type: z.literal("message_end"),
    message: z.object({
      role: z.literal("assistant"),
      model: z.string(),
      stopReason: z.string(),
      errorMessage: z.string().optional(),
      usage: z.object({ input: z.number(), output: z.number(), cacheRead: z.number(), cacheWrite: z.number() }),
    }),
  }),
  z.object({ type: z.literal("tool_execution_start"), toolCallId: z.string(), toolName: z.string(), args: Arguments }),
  z.object({
    type: z.literal("tool_execution_end"),
    toolCallId: z.string(),
    isError: z.boolean(),
    result: z.object({ content: ResultText }),
  }),
]);
export type Message = z.infer<typeof Message>;

export const ToolCall = z.object({ toolName: z.string(), input: Arguments });
export const Edits = z.array(z.object({ oldText: z.string(), newText: z.string() }));
const Model = z.object({ provider: z.string(), id: z.string() }).transform(({ provider, id }) => `${provider}/${id}`);
export const State = z.object({ sessionId: z.string(), model: Model.nullish() });
export const Accepted = z.object({ disposition: z.string() });
export const Models = z.object({ models: z.array(Model) });
