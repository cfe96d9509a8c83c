import type { ChatCompletionMessageParam, ChatCompletionTool } from "openai/resources/chat/completions";
import type { ModelEndpoint } from "../config/models.ts";
import type { RunEvent } from "../core/run.ts";
import { oneLine } from "../core/text.ts";
import type { AssistantEntry } from "../core/transcript.ts";
import type { Words } from "../core/words.ts";
import { BrokenStream, chunksOf } from "./chunks.ts";
import { explainFailure, ModelError } from "./failure.ts";
import { type TextEvent, ThinkTags } from "./think-tags.ts";
import { assembleCalls, type CallDelta } from "./tool-calls.ts";
import { type Counts, estimateUsage } from "./usage.ts";

const STREAM_ATTEMPTS = 3;
/** Ends a model that loops for ever, which silence alone would not. */
const MAX_REPLY_LENGTH = 4_000_000;
const NORMAL_END = /^(stop|stop_sequence|end|end_turn|eos|eos_token|normal|null|tool_calls?|tool_use|function_call)$/i;
const OUTPUT_LIMIT: Words = { en: "the model reached its output limit", zh: "模型达到了输出上限" };

export interface Prompt {
  messages: ChatCompletionMessageParam[];
  tools?: ChatCompletionTool[];
}

export interface Completion extends AssistantEntry {
  /** Why the reply stops before the model had finished. */
  cutBy?: Words;
}

export type ModelEvent = TextEvent | Extract<RunEvent, { type: "usage" }>;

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
      const { en, zh } = error.words;
      throw new ModelError({ en: `the model's reply broke off: ${en}`, zh: `模型的回复中断了：${zh}` }, "unclear");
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
  const callDeltas: CallDelta[] = [];
  let reasoning: string | undefined;
  let cutBy: Words | undefined;
  let usage: Counts | undefined;
  let output = "";
  for await (const chunk of chunksOf(endpoint, prompt, signal)) {
    const { delta, finish_reason } = chunk.choices?.[0] ?? {};
    const { content, reasoning_content, reasoning: shownOnly, tool_calls } = delta ?? {};
    const thought = reasoning_content || shownOnly;
    if (typeof reasoning_content === "string") reasoning = (reasoning ?? "") + reasoning_content;
    if (thought) answer.pushReasoning(thought);
    if (content) answer.push(content);
    callDeltas.push(...(tool_calls ?? []));
    usage = chunk.usage ?? usage;
    output += [content, thought, ...(tool_calls ?? []).map((call) => call.function?.arguments)].join("");
    cutBy ??= output.length > MAX_REPLY_LENGTH ? OUTPUT_LIMIT : abnormalEnd(finish_reason);
    if (output.length > MAX_REPLY_LENGTH) break;
  }
  emit({ type: "usage", model: endpoint.name, ...(usage ?? estimateUsage(prompt, output)) });
  answer.finish();
  const calls = assembleCalls(callDeltas);
  if (cutBy && !answer.text && calls.length === 0) {
    const words = { en: `${cutBy.en} before any answer`, zh: `${cutBy.zh}，没有给出回答` };
    throw new ModelError(words, cutBy === OUTPUT_LIMIT ? "provider" : "unclear");
  }
  return { role: "assistant", text: answer.text, reasoning, calls, cutBy };
}

function abnormalEnd(reason: string | null | undefined): Words | undefined {
  if (!reason || NORMAL_END.test(reason)) return undefined;
  if (/length|max_tokens/i.test(reason)) return OUTPUT_LIMIT;
  const name = oneLine(reason, 60);
  return { en: `the provider stopped the model (${name})`, zh: `服务商中止了模型的输出（${name}）` };
}
