import type { ServerResponse } from "node:http";
import { json } from "node:stream/consumers";
import { type Loopback, sendJson, serveOnLoopback } from "../loopback.ts";
import type { ChatReply, ChatRequest, ModelScript } from "./server.ts";

/** The part of a script's reply that every API can express. */
export interface Answer {
  pieces: string[];
  calls: [name: string, args: object][];
  /** The stream stays open after the pieces. */
  hangs: boolean;
}

export type SendEvent = (type: string, fields: object) => void;

/** One model API, in the terms of Chat Completions, so that one script serves every agent. */
export interface Dialect<Body> {
  path: string;
  read(body: Body): ChatRequest;
  write(answer: Answer, body: Body, send: SendEvent): void;
}

export function serveDialect<Body>(dialect: Dialect<Body>, script: ModelScript): Promise<Loopback> {
  return serveOnLoopback(async (request, response) => {
    if (request.url?.split("?")[0] !== dialect.path) return refuse(response, 404, "no such route");
    const body = (await json(request)) as Body;
    const reply = await script.chat(dialect.read(body));
    if (typeof reply === "object" && "status" in reply) return refuse(response, reply.status, reply.message);

    const answer = answerOf(reply);
    response.writeHead(200, { "content-type": "text/event-stream" });
    dialect.write(answer, body, (type, fields) => {
      response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`);
    });
    if (!answer.hangs) response.end();
  });
}

function refuse(response: ServerResponse, status: number, message: string): void {
  sendJson(response, status, { type: "error", error: { type: "api_error", message } });
}

function answerOf(reply: Exclude<ChatReply, { status: number }>): Answer {
  if (typeof reply === "string") return { pieces: [reply], calls: [], hangs: false };
  if ("pieces" in reply) return { pieces: reply.pieces, calls: [], hangs: false };
  if (!("deltas" in reply)) return { pieces: reply.text ? [reply.text] : [], calls: reply.calls ?? [], hangs: false };
  const pieces = reply.deltas.flatMap((delta) => ("content" in delta ? [String(delta.content)] : []));
  return { pieces, calls: [], hangs: reply.ending === "silence" };
}
