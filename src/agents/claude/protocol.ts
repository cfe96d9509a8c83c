import * as z from "zod";
import { Arguments, ResultText } from "../external/describe.ts";

/** Set on what a subagent says. */
const parent_tool_use_id = z.string().nullish();
const tokens = z.number().nullish();

const Block = z.discriminatedUnion("type", [
  z.object({ type: z.literal("text"), text: z.string() }),
  z.object({ type: z.literal("tool_use"), id: z.string(), name: z.string(), input: Arguments }),
  z.object({
    type: z.literal("tool_result"),
    tool_use_id: z.string(),
    content: ResultText,
    is_error: z.boolean().optional(),
  }),
]);
const Blocks = z.array(Block.optional().catch(undefined)).catch([]);

const ToolCall = z.object({ tool_name: z.string(), tool_use_id: z.string().optional() });

export const Request = z.discriminatedUnion("subtype", [
  z.object({ subtype: z.literal("hook_callback"), input: ToolCall.extend({ tool_input: Arguments }) }),
  ToolCall.extend({ subtype: z.literal("can_use_tool"), input: Arguments }),
]);
export type Request = z.infer<typeof Request>;

export const Message = z.discriminatedUnion("type", [
  z.object({ type: z.literal("control_request"), request_id: z.string(), request: z.unknown() }),
  z.object({
    type: z.literal("control_response"),
    response: z.object({ request_id: z.string(), response: z.unknown().optional(), error: z.string().optional() }),
  }),
  z.object({
    type: z.literal("system"),
    subtype: z.string(),
    session_id: z.string().optional(),
    model: z.string().optional(),
    tasks: z.array(z.object({ ambient: z.boolean().optional() })).optional(),
  }),
  z.object({
    type: z.literal("stream_event"),
    parent_tool_use_id,
    event: z.object({
      type: z.string(),
      message: z.object({ id: z.string() }).optional(),
      delta: z.object({ text: z.string().optional(), thinking: z.string().optional() }).optional(),
    }),
  }),
  z.object({
    type: z.enum(["assistant", "user"]),
    parent_tool_use_id,
    error: z.string().optional(),
    message: z.object({ id: z.string().optional(), content: Blocks }),
  }),
  z.object({
    type: z.literal("result"),
    is_error: z.boolean(),
    result: z.string().optional(),
    errors: z.array(z.string()).default([]),
    /** The messages of ours that it answers. */
    user_message_uuids: z.array(z.string()).optional(),
    /** Set when Claude began the turn by itself. */
    origin: z.unknown().optional(),
    usage: z.object({
      input_tokens: tokens,
      output_tokens: tokens,
      cache_read_input_tokens: tokens,
      cache_creation_input_tokens: tokens,
    }),
  }),
]);
export type Message = z.infer<typeof Message>;

export const Initialized = z.object({ models: z.array(z.object({ value: z.string() })) });
export const Applied = z.object({ applied: z.object({ model: z.string() }) });

export const Questions = z.array(z.object({ question: z.string(), options: z.array(z.object({ label: z.string() })) }));
