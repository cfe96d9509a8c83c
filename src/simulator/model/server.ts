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

export type ChatReply =
  | string
  | { text?: string; reasoning?: string; calls: [name: string, args: object][] }
  /** Stream deltas exactly as given, to replay a provider's quirks. */
  | { deltas: object[]; ending?: "stop" | "length" | "reset" | "silence" }
  | { status: number; message: string };

export interface ImageRequest {
  route: string;
  fields: Record<string, unknown>;
}

export interface ModelScript {
  chat(request: ChatRequest): ChatReply | Promise<ChatReply>;
  image?(request: ImageRequest): Promise<{ status?: number; body: object }>;
}

/** A Chat Completions and Images endpoint whose answers come from a script. */
export function serveModel(script: ModelScript): Promise<Loopback> {
  return serveOnLoopback(async (request, response) => {
    const route = /^\/v\d\/(chat\/completions|images\/generations|images\/edits)$/.exec(request.url ?? "")?.[1];
    const body = await buffer(request);
    if (route === "chat/completions") {
      const chat: ChatRequest = JSON.parse(body.toString());
      const reply = malformed(chat.messages) ?? (await script.chat(chat));
      return answer(response, reply);
    }
    if (!route || !script.image) return sendJson(response, 404, { error: { message: "no such route" } });
    const fields =
      route === "images/edits" ? Object.fromEntries(await parseForm(request, body)) : JSON.parse(body.toString());
    const { status = 200, body: reply } = await script.image({ route, fields });
    sendJson(response, status, reply);
  });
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
  const { deltas, ending = "stop" } = streamOf(reply);
  const emit = (delta: object, finish_reason?: string): void =>
    void response.write(`data: ${JSON.stringify({ choices: [{ index: 0, delta, finish_reason }] })}\n\n`);

  response.writeHead(200, { "content-type": "text/event-stream" });
  for (const delta of deltas) emit(delta);
  if (ending === "silence") return;
  if (ending === "reset") return void (await sleep(20).then(() => response.destroy()));
  emit({}, ending);
  response.end("data: [DONE]\n\n");
}

function streamOf(reply: Exclude<ChatReply, { status: number }>): Extract<ChatReply, { deltas: object[] }> {
  if (typeof reply === "string") return { deltas: [{ content: reply }] };
  if ("deltas" in reply) return reply;
  const calls = reply.calls.map(([name, args], index) => ({
    tool_calls: [{ index, id: newId("call_"), type: "function", function: { name, arguments: JSON.stringify(args) } }],
  }));
  return { deltas: [{ reasoning_content: reply.reasoning }, { content: reply.text }, ...calls] };
}
