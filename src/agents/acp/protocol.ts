import * as z from "zod";

/** Every capability is optional, and an agent's own additions must not spoil the rest. */
function lenient<Schema extends z.ZodType>(schema: Schema): z.ZodCatch<z.ZodOptional<Schema>> {
  return schema.optional().catch(undefined);
}
const flag = lenient(z.boolean());
const text = lenient(z.string());
const feature = lenient(z.object({}));

export const Initialized = z.object({
  agentCapabilities: lenient(
    z.object({
      loadSession: flag,
      promptCapabilities: lenient(z.object({ image: flag })),
      mcpCapabilities: lenient(z.object({ http: flag })),
      sessionCapabilities: lenient(z.object({ resume: feature, list: feature })),
    }),
  ),
  _meta: lenient(z.object({ steering: lenient(z.object({ supported: flag })) })),
});

const Choice = z.object({ value: z.string() }).transform(({ value }) => [value]);
const Group = z.object({ options: z.array(Choice) }).transform(({ options }) => options.flat());
const ConfigOption = z.object({
  id: z.string(),
  category: text,
  currentValue: text,
  options: z
    .array(z.union([Choice, Group]))
    .transform((choices) => choices.flat())
    .catch([]),
});

export const Session = z
  .object({
    sessionId: text,
    configOptions: z.array(ConfigOption).catch([]),
    modes: lenient(z.object({ availableModes: z.array(z.object({ id: z.string() })) })),
  })
  .catch({ configOptions: [] });
export type Session = z.infer<typeof Session>;

export const ToolCall = z.object({
  toolCallId: z.string(),
  title: text,
  kind: text,
  status: text,
  rawInput: lenient(z.record(z.string(), z.unknown())),
  locations: lenient(z.array(z.object({ path: z.string() }))),
  content: lenient(
    z.array(z.object({ path: text, oldText: text, newText: text, content: lenient(z.object({ text })) })),
  ),
});
export type ToolCall = z.infer<typeof ToolCall>;

export const Update = z.object({
  update: lenient(
    z.discriminatedUnion("sessionUpdate", [
      z.object({
        sessionUpdate: z.enum(["agent_message_chunk", "agent_thought_chunk"]),
        messageId: text,
        content: z.object({ text: z.string() }),
      }),
      ToolCall.extend({ sessionUpdate: z.enum(["tool_call", "tool_call_update"]) }),
    ]),
  ),
});

export const PermissionRequest = z.object({
  toolCall: ToolCall,
  options: z.array(z.object({ optionId: z.string(), kind: z.string() })),
});

export const PromptResult = z.object({
  stopReason: z.string(),
  usage: lenient(z.object({ inputTokens: z.number(), outputTokens: z.number() })),
});
export const Steered = z.object({ outcome: text }).catch({});
export const Sessions = z.object({
  sessions: z.array(z.object({ sessionId: z.string(), title: text, updatedAt: text })),
});
