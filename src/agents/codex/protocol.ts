import * as z from "zod";
import { Arguments, ResultText } from "../external/describe.ts";

const threadId = z.string();

export const Item = z.object({
  type: z.string(),
  id: z.string(),
  status: z.string().optional(),
  text: z.string().optional(),
  command: z.string().optional(),
  aggregatedOutput: z.string().nullish(),
  changes: z
    .array(z.object({ path: z.string(), diff: z.string(), kind: z.object({ move_path: z.string().nullish() }) }))
    .optional(),
  tool: z.string().optional(),
  arguments: Arguments,
  result: z.object({ content: ResultText }).nullish().catch(undefined),
  path: z.string().optional(),
  query: z.string().optional(),
});
export type Item = z.infer<typeof Item>;

export const ItemEvent = z.object({ threadId, item: Item });
export const Delta = z.object({ threadId, delta: z.string() });
export const Retry = z.object({ threadId, willRetry: z.boolean() });
export const TokenUsage = z.object({
  threadId,
  turnId: z.string(),
  tokenUsage: z.object({ last: z.object({ inputTokens: z.number(), outputTokens: z.number() }) }),
});

const Turn = z.object({ id: z.string(), status: z.string(), error: z.object({ message: z.string() }).nullish() });
export const TurnEvent = z.object({ threadId, turn: Turn });
export const Thread = z.object({ thread: z.object({ id: z.string() }), model: z.string() });

export const Config = z.object({
  config: z.object({
    model: z.string().nullish(),
    mcp_servers: z.record(z.string(), z.unknown()).nullish(),
    shell_environment_policy: z.object({ exclude: z.array(z.string()).nullish() }).nullish(),
  }),
});
export type Config = z.infer<typeof Config>;
export const Models = z.object({ data: z.array(z.object({ model: z.string(), isDefault: z.boolean().optional() })) });
export type Models = z.infer<typeof Models>;
export const Threads = z.object({
  data: z.array(z.object({ id: z.string(), name: z.string().nullish(), preview: z.string(), updatedAt: z.number() })),
});

export const CommandRequest = z.object({
  command: z.string().nullish(),
  networkApprovalContext: z.unknown().optional(),
  additionalPermissions: z.unknown().optional(),
});
export const ChangeRequest = z.object({ itemId: z.string() });
export const Elicitation = z.object({ serverName: z.string(), message: z.string().default(""), _meta: Arguments });
export const Questions = z.object({
  questions: z.array(
    z.object({ id: z.string(), question: z.string(), options: z.array(z.object({ label: z.string() })).nullish() }),
  ),
});
