import type { ChatCompletionMessageParam, ChatCompletionTool } from "openai/resources/chat/completions";
import { z } from "zod";
import type { ModelEndpoint } from "../config/models.ts";
import { messageOf } from "../core/errors.ts";
import { oneLine } from "../core/text.ts";
import type { AssistantEntry } from "../core/transcript.ts";
import { openClient } from "./client.ts";
import { explainFailure, ModelError } from "./failure.ts";
import { type TextEvent, ThinkTags } from "./think-tags.ts";
import { assembleCalls, toolCallDelta } from "./tool-calls.ts";

const STREAM_ATTEMPTS = 3;
/** Ends a model that loops for ever, which silence alone would not. */
const MAX_REPLY_LENGTH = 4_000_000;

const chunkSchema = z.object({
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

/** The client retries until a response begins; a stream that breaks after that is retried here. */
class BrokenStream extends Error {}

/** One streamed model call. It sends only what the settings name, since providers refuse each other's defaults. */
export async function complete(
  endpoint: ModelEndpoint,
  prompt: Prompt,
  signal: AbortSignal,
  emit: (event: TextEvent) => void = (): void => undefined,
): Promise<Completion> {
  for (let attempt = 1; ; attempt++) {
    const answer = new ThinkTags(emit);
    try {
      return await stream(endpoint, prompt, signal, answer, emit);
    } catch (error) {
      signal.throwIfAborted();
      if (!(error instanceof BrokenStream)) throw explainFailure(error, endpoint);
      emit({ type: "retract", length: answer.text.length });
      if (attempt === STREAM_ATTEMPTS)
        throw new ModelError(`the model's reply broke off: ${oneLine(error.message)}`, "unclear");
    }
  }
}

async function stream(
  endpoint: ModelEndpoint,
  prompt: Prompt,
  signal: AbortSignal,
  answer: ThinkTags,
  emit: (event: TextEvent) => void,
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
  let length = 0;
  try {
    for await (const chunk of chunks) {
      watchdog.refresh();
      const choice = chunkSchema.parse(chunk).choices?.[0];
      const { content, reasoning_content, reasoning: shownOnly, tool_calls } = choice?.delta ?? {};
      const thought = reasoning_content || shownOnly;
      if (typeof reasoning_content === "string") reasoning = (reasoning ?? "") + reasoning_content;
      if (thought) emit({ type: "reasoning", delta: thought });
      if (content) answer.push(content);
      callDeltas.push(...(tool_calls ?? []));
      length += (content?.length ?? 0) + (thought?.length ?? 0) + (tool_calls?.[0]?.function?.arguments?.length ?? 0);
      isCutShort = isCutShort || choice?.finish_reason === "length" || length > MAX_REPLY_LENGTH;
      if (length > MAX_REPLY_LENGTH) break;
    }
  } catch (cause) {
    throw new BrokenStream(cause instanceof z.ZodError ? "not a Chat Completions stream" : messageOf(cause), { cause });
  } finally {
    clearTimeout(watchdog);
  }
  // The client ends an aborted stream as if it were complete.
  signal.throwIfAborted();
  if (wentSilent) throw new ModelError(`the model sent nothing for ${endpoint.silenceMs / 1000} s`);
  answer.finish();
  return { role: "assistant", text: answer.text, reasoning, calls: assembleCalls(callDeltas), isCutShort };
}
