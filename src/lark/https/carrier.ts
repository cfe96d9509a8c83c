import { readFile } from "node:fs/promises";
import * as z from "zod";
import { CallError } from "../../core/channel.ts";
import type { Destination } from "../../core/message.ts";
import { encode } from "../../net/http.ts";
import { isTokenRejection } from "../error-codes.ts";
import { type LarkCall, type LarkRequest, timeLimit } from "../request.ts";
import { type Exchange, exchange, json } from "./exchange.ts";
import { type Credentials, Token } from "./token.ts";

const botInfo = z.object({ bot: z.object({ open_id: z.string() }) });

/** Carries each request over a connection that stays open, under one shared token. */
export function httpsCarrier(credentials: Credentials, timeoutMs: number): LarkCall {
  const token = new Token(credentials, timeoutMs);

  return async (request, signal) => {
    const outgoing = { ...(await toExchange(request)), timeoutMs: timeLimit(request, timeoutMs), signal };
    const attempt = async (mayRetry: boolean): Promise<unknown> => {
      const bearer = await token.get();
      try {
        const reply = await exchange(credentials.baseUrl, outgoing, bearer);
        if (Buffer.isBuffer(reply)) return reply;
        return request.op === "bot-id" ? botInfo.parse(reply).bot.open_id : (reply.data ?? {});
      } catch (error) {
        if (!mayRetry || !(error instanceof CallError) || !isTokenRejection(error.details.code)) throw error;
        token.discard(bearer);
        return attempt(false);
      }
    };
    return attempt(true);
  };
}

async function toExchange(request: LarkRequest): Promise<Omit<Exchange, "timeoutMs">> {
  switch (request.op) {
    case "api":
      return { ...request, body: request.body && json(request.body) };
    case "bot-id":
      return { method: "GET", path: "/bot/v3/info" };
    case "send":
      return addressed(request.to, { msg_type: request.type, content: request.content, uuid: request.key });
    case "download": {
      const path = `/im/v1/messages/${encodeURIComponent(request.messageId)}/resources/${encodeURIComponent(request.key)}`;
      return { method: "GET", path, query: { type: request.type }, isDownload: true };
    }
    case "upload": {
      const form = new FormData();
      for (const [name, value] of Object.entries(request.fields)) form.set(name, value);
      form.set(request.kind, new Blob([await readFile(request.file)]), "upload");
      return { method: "POST", path: `/im/v1/${request.kind}s`, body: await encode(form) };
    }
  }
}

function addressed({ id, thread }: Destination, message: object): Omit<Exchange, "timeoutMs"> {
  if (thread)
    return {
      method: "POST",
      path: `/im/v1/messages/${thread.replyTo}/reply`,
      body: json({ ...message, reply_in_thread: true }),
    };
  const query = { receive_id_type: id.startsWith("ou_") ? "open_id" : "chat_id" };
  return { method: "POST", path: "/im/v1/messages", query, body: json({ ...message, receive_id: id }) };
}
