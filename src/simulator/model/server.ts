import type { ServerResponse } from "node:http";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { newId } from "../ids.ts";
import { type Loopback, parseForm, sendJson, serveOnLoopback } from "../loopback.ts";

export interface ChatMessage {
  role: string;
  content: string | null | { type: string; text?: string; image_url?: { url: string } }[];
  reasoning_content?: string;
  tool_call_id?: string;
  tool_calls?: { id: string; function: { name: string; arguments: string } }[];
}

export interface ChatRequest {
  model: string;
  messages: ChatMessage[];
  tools?: { function: { name: string } }[];
  stream?: boolean;
}

/** Stream deltas exactly as given, to replay a provider's quirks. */
interface Stream {
  deltas: object[];
  ending?: "stop" | "length" | "reset" | "silence";
  /** The pause between two deltas. */
  everyMs?: number;
}

type Answer =
  | Stream
  | { pieces: string[]; everyMs: number }
  | { text?: string; reasoning?: string; calls?: [name: string, args: object][] };

export type ChatReply = string | (Answer & { usage?: object }) | { status: number; message: string };

export interface JsonReply {
  status?: number;
  body: object;
}

export interface ImageRequest {
  route: string;
  fields: Record<string, unknown>;
}

export interface ModelScript {
  chat(request: ChatRequest): ChatReply | Promise<ChatReply>;
  image?(request: ImageRequest): Promise<JsonReply>;
  /** A string is the transcript. */
  speech?(request: { fields: Record<string, unknown> }): string | JsonReply | Promise<string | JsonReply>;
  models?: string[];
}

/** An OpenAI-compatible endpoint for chat, pictures and speech, whose answers come from a script. */
export function serveModel(script: ModelScript): Promise<Loopback> {
  return serveOnLoopback(async (request, response) => {
    const route = /^\/v\d\/(.+)$/.exec(request.url ?? "")?.[1] ?? "";
    const body = await buffer(request);
    if (route === "chat/completions") {
      const chat: ChatRequest = JSON.parse(body.toString());
      const reply = malformed(chat.messages) ?? (await script.chat(chat));
      return answer(response, reply);
    }
    const form = async (): Promise<Record<string, unknown>> => Object.fromEntries(await parseForm(request, body));
    const reply = await answerOnce(script, route, body, form);
    if (reply) sendJson(response, reply.status ?? 200, reply.body);
    else sendJson(response, 404, { error: { message: "no such route" } });
  });
}

async function answerOnce(
  script: ModelScript,
  route: string,
  body: Buffer,
  form: () => Promise<Record<string, unknown>>,
): Promise<JsonReply | undefined> {
  switch (route) {
    case "models":
      return script.models && { body: { object: "list", data: script.models.map((id) => ({ id, object: "model" })) } };
    case "images/generations":
      return script.image?.({ route, fields: JSON.parse(body.toString()) });
    case "images/edits":
      return script.image?.({ route, fields: await form() });
    case "audio/transcriptions": {
      const reply = await script.speech?.({ fields: await form() });
      return typeof reply === "string" ? { body: { text: reply } } : reply;
    }
    default:
      return undefined;
  }
}

export function messageText({ content }: ChatMessage): string {
  return typeof content === "string" ? content : (content ?? []).map((part) => part.text ?? "").join("");
}

export function messagePictures({ content }: ChatMessage): Buffer[] {
  const urls = Array.isArray(content) ? content.flatMap((part) => part.image_url?.url ?? []) : [];
  return urls.map((url) => Buffer.from(url.slice(url.indexOf(",") + 1), "base64"));
}

/** The histories that real providers refuse. */
function malformed(messages: ChatMessage[]): ChatReply | undefined {
  const unanswered = new Set<string | undefined>();
  for (const message of messages) {
    const isPaired = message.role === "tool" ? unanswered.delete(message.tool_call_id) : unanswered.size === 0;
    if (!isPaired) return { status: 400, message: "tool calls and their results must be paired" };
    if (message.role === "assistant" && !message.content && !message.tool_calls?.length) {
      return { status: 400, message: "an assistant message must not be empty" };
    }
    for (const { id, function: call } of message.tool_calls ?? []) {
      if (!id || unanswered.has(id) || !/^[\w-]+$/.test(call.name) || !isJson(call.arguments)) {
        return { status: 400, message: "invalid tool call in history" };
      }
      unanswered.add(id);
    }
  }
  return unanswered.size > 0 ? { status: 400, message: "a tool call has no result" } : undefined;
}

function isJson(text: string): boolean {
  try {
    return typeof JSON.parse(text) === "object";
  } catch {
    return false;
  }
}

async function answer(response: ServerResponse, reply: ChatReply): Promise<void> {
  if (typeof reply === "object" && "status" in reply) {
    response.setHeader("retry-after-ms", 10);
    return sendJson(response, reply.status, { error: { message: reply.message } });
  }
  const { deltas, ending = "stop", everyMs } = streamOf(reply);
  const emit = (chunk: object): void => void response.write(`data: ${JSON.stringify(chunk)}\n\n`);

  response.writeHead(200, { "content-type": "text/event-stream" });
  for (const [position, delta] of deltas.entries()) {
    if (everyMs && position > 0) await sleep(everyMs);
    if (response.destroyed) return;
    emit({ choices: [{ index: 0, delta }] });
  }
  if (ending === "silence") return;
  if (ending === "reset") return void (await sleep(20).then(() => response.destroy()));
  emit({ choices: [{ index: 0, delta: {}, finish_reason: ending }] });
  if (typeof reply === "object" && reply.usage) emit({ choices: [], usage: reply.usage });
  response.end("data: [DONE]\n\n");
}

function streamOf(reply: string | Answer): Stream {
  if (typeof reply === "string") return { deltas: [{ content: reply }] };
  if ("deltas" in reply) return reply;
  if ("pieces" in reply) return { deltas: reply.pieces.map((content) => ({ content })), everyMs: reply.everyMs };
  const calls = (reply.calls ?? []).map(([name, args], index) => ({
    tool_calls: [{ index, id: newId("call_"), type: "function", function: { name, arguments: JSON.stringify(args) } }],
  }));
  return { deltas: [{ reasoning_content: reply.reasoning }, { content: reply.text }, ...calls] };
}
