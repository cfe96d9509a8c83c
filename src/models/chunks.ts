import * as z from "zod";
import type { ModelEndpoint } from "../config/models.ts";
import { messageOf } from "../core/errors.ts";
import { oneLine } from "../core/text.ts";
import { Trouble, verbatim, type Words } from "../core/words.ts";
import { openClient } from "./client.ts";
import { ModelError, silence } from "./failure.ts";
import { toolCallDelta } from "./tool-calls.ts";
import { reportedUsage } from "./usage.ts";

const KEPT_LENGTH = 2000;
const NOT_A_STREAM: Words = { en: "not a Chat Completions stream", zh: "不是 Chat Completions 数据流" };

const delta = z.object({
  content: z.string().nullish(),
  reasoning_content: z.string().nullish(),
  reasoning: z.string().nullish(),
  tool_calls: z.array(toolCallDelta).nullish(),
});
const chunkSchema = z.object({
  usage: reportedUsage,
  choices: z.array(z.object({ finish_reason: z.string().nullish(), delta: delta.nullish() })).nullish(),
});

/** The response began, and did not reach its end. */
export class BrokenStream extends Trouble {}

/** The chunks of one reply. It ends without an error only if the provider said that the reply was over. */
export async function* chunksOf(
  endpoint: ModelEndpoint,
  prompt: object,
  signal: AbortSignal,
): AsyncGenerator<z.infer<typeof chunkSchema>> {
  const client = await openClient(endpoint);
  const { Stream } = await import("openai/core/streaming");
  const stop = new AbortController();
  const body = { ...endpoint.params, ...prompt, model: endpoint.name, stream: true };
  const request = client.post("/chat/completions", { body, signal: AbortSignal.any([signal, stop.signal]) });
  const { response, seen } = watched(await request.asResponse());
  const watchdog = setTimeout(() => stop.abort(), endpoint.silenceMs);
  let isFinished = false;
  try {
    for await (const data of Stream.fromSSEResponse(response, stop, client)) {
      watchdog.refresh();
      const chunk = chunkSchema.parse(data);
      isFinished ||= Boolean(chunk.choices?.[0]?.finish_reason);
      yield chunk;
    }
  } catch (cause) {
    throw new BrokenStream(cause instanceof z.ZodError ? NOT_A_STREAM : verbatim(oneLine(messageOf(cause))), { cause });
  } finally {
    clearTimeout(watchdog);
  }
  // The library ends quietly on an abort, on a closed connection, and on a body that is no stream at all.
  signal.throwIfAborted();
  if (isFinished || /^data: ?\[DONE\]/m.test(seen.end)) return;
  if (stop.signal.aborted) throw silence(endpoint);
  if (!/^\s*[<{]/.test(seen.start)) throw new BrokenStream({ en: "the connection closed early", zh: "连接提前关闭" });
  const text = oneLine(seen.start);
  throw new ModelError(
    {
      en: `${endpoint.baseUrl} sent this in place of a stream: ${text}`,
      zh: `${endpoint.baseUrl} 返回的不是数据流：${text}`,
    },
    "unclear",
  );
}

/** Keeps both ends of the body as it passes. */
function watched({ body }: Response): { response: Response; seen: { start: string; end: string } } {
  const seen = { start: "", end: "" };
  const decoder = new TextDecoder();
  const tap = new TransformStream<Uint8Array, Uint8Array>({
    transform(bytes, stream): void {
      const text = decoder.decode(bytes, { stream: true });
      if (seen.start.length < KEPT_LENGTH) seen.start += text;
      seen.end = (seen.end + text).slice(-KEPT_LENGTH);
      stream.enqueue(bytes);
    },
  });
  return { response: new Response(body?.pipeThrough(tap)), seen };
}
