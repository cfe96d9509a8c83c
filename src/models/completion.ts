import type { ChatCompletionMessageParam, ChatCompletionTool } from "openai/resources/chat/completions";
import { z } from "zod";
import type { ModelEndpoint } from "../config/models.ts";
import { messageOf } from "../core/errors.ts";
import type { RunEvent } from "../core/run.ts";
import { oneLine } from "../core/text.ts";
import type { AssistantEntry } from "../core/transcript.ts";
import { openClient } from "./client.ts";
import { explainFailure, ModelError } from "./failure.ts";
import { type TextEvent, ThinkTags } from "./think-tags.ts";
import { assembleCalls, toolCallDelta } from "./tool-calls.ts";
import { estimateUsage, reportedUsage } from "./usage.ts";

const STREAM_ATTEMPTS = 3;
/** Ends a model that loops for ever, which silence alone would not. */
const MAX_REPLY_LENGTH = 4_000_000;

const chunkSchema = z.object({
  usage: reportedUsage,
  choices: z
    .array(
      z.object({
        finish_reason: z.string().nullish(),
        delta: z
          .object({
            content: z.string().nullish(),
            reasoning_content: z.string().nullish(),
            reasoning: z.string().nullish(),
            tool_calls: z.array(toolCallDelta).nullish(),
          })
          .nullish(),
      }),
    )
    .nullish(),
});

export interface Prompt {
  messages: ChatCompletionMessageParam[];
  tools?: ChatCompletionTool[];
}

export interface Completion extends AssistantEntry {
  isCutShort: boolean;
}

export type ModelEvent = TextEvent | Extract<RunEvent, { type: "usage" }>;

/** The client retries until a response begins; a stream that breaks after that is retried here. */
class BrokenStream extends Error {}

/** One streamed model call. It sends only what the settings name, since providers refuse each other's defaults. */
export async function complete(
  endpoint: ModelEndpoint,
  prompt: Prompt,
  signal: AbortSignal,
  emit: (event: ModelEvent) => void = (): void => undefined,
): Promise<Completion> {
  for (let attempt = 1; ; attempt++) {
    const answer = new ThinkTags(emit);
    try {
      return await stream(endpoint, prompt, signal, answer, emit);
    } catch (error) {
      signal.throwIfAborted();
      if (!(error instanceof BrokenStream)) throw explainFailure(error, endpoint);
      emit({ type: "retract", length: answer.text.length });
      if (attempt < STREAM_ATTEMPTS) continue;
      const why = oneLine(error.message);
      throw new ModelError({ en: `the model's reply broke off: ${why}`, zh: `模型的回复中断了：${why}` }, "unclear");
    }
  }
}

async function stream(
  endpoint: ModelEndpoint,
  prompt: Prompt,
  signal: AbortSignal,
  answer: ThinkTags,
  emit: (event: ModelEvent) => void,
): Promise<Completion> {
  const client = await openClient(endpoint);
  const body = { ...endpoint.params, ...prompt, model: endpoint.name, stream: true } as const;
  const chunks = await client.chat.completions.create(body, { signal });
  let wentSilent = false;
  const watchdog = setTimeout(() => {
    wentSilent = true;
    chunks.controller.abort();
  }, endpoint.silenceMs);

  const callDeltas: z.infer<typeof toolCallDelta>[] = [];
  let reasoning: string | undefined;
  let isCutShort = false;
  let usage: z.infer<typeof reportedUsage>;
  let output = "";
  try {
    for await (const chunk of chunks) {
      watchdog.refresh();
      const parsed = chunkSchema.parse(chunk);
      const choice = parsed.choices?.[0];
      usage = parsed.usage ?? usage;
      const { content, reasoning_content, reasoning: shownOnly, tool_calls } = choice?.delta ?? {};
      const thought = reasoning_content || shownOnly;
      if (typeof reasoning_content === "string") reasoning = (reasoning ?? "") + reasoning_content;
      if (thought) emit({ type: "reasoning", delta: thought });
      if (content) answer.push(content);
      callDeltas.push(...(tool_calls ?? []));
      output += (content ?? "") + (thought ?? "") + (tool_calls?.[0]?.function?.arguments ?? "");
      isCutShort = isCutShort || choice?.finish_reason === "length" || output.length > MAX_REPLY_LENGTH;
      if (output.length > MAX_REPLY_LENGTH) break;
    }
  } catch (cause) {
    throw new BrokenStream(cause instanceof z.ZodError ? "not a Chat Completions stream" : messageOf(cause), { cause });
  } finally {
    clearTimeout(watchdog);
  }
  // The client ends an aborted stream as if it were complete.
  signal.throwIfAborted();
  const seconds = endpoint.silenceMs / 1000;
  if (wentSilent)
    throw new ModelError({ en: `the model sent nothing for ${seconds} s`, zh: `模型 ${seconds} 秒没有响应` });
  emit({ type: "usage", model: endpoint.name, ...(usage ?? estimateUsage(prompt, output)) });
  answer.finish();
  return { role: "assistant", text: answer.text, reasoning, calls: assembleCalls(callDeltas), isCutShort };
}
