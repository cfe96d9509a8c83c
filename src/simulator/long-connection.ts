import { randomInt } from "node:crypto";
import type { Server } from "node:http";
import { WebSocketServer } from "ws";
import { z } from "zod";
import { type ApiReply, PlatformError, parseJson, type Route, success } from "./api/route.ts";
import { decodeFrame, encodeFrame } from "./frames.ts";
import { APP, newId, TENANT_KEY } from "./ids.ts";
import type { Chat, Message } from "./tenant.ts";

const CLIENT_CONFIG = { ReconnectCount: -1, ReconnectInterval: 1, ReconnectNonce: 0, PingInterval: 30 };

/** The platform's end of the event WebSocket. With nobody connected, an event is lost. */
export class LongConnection {
  /** Events that a client has answered with code 200. */
  acknowledged = 0;
  /** Connections that some other machine holds for the same app. */
  foreignConnections = 0;
  readonly routes: Route[];
  readonly #sockets: WebSocketServer;

  constructor(server: Server, baseUrl: string) {
    this.#sockets = new WebSocketServer({ server, path: "/ws" }).on("connection", (socket) => {
      socket.on("error", () => socket.terminate());
      socket.on("message", (bytes: Buffer) => {
        const { headers, payload = new Uint8Array() } = decodeFrame(bytes);
        if (headers.type === "ping") socket.send(encodeFrame({ kind: "control", headers: { type: "pong" } }));
        else if (JSON.parse(Buffer.from(payload).toString()).code === 200) this.acknowledged++;
      });
    });
    const URL = `${baseUrl.replace("http", "ws")}/ws?device_id=1&service_id=1`;
    this.routes = [
      {
        name: "endpoint",
        method: "POST",
        path: /^\/callback\/ws\/endpoint$/,
        kind: "public",
        handle({ body }): ApiReply {
          const { AppID, AppSecret } = parseJson(z.object({ AppID: z.string(), AppSecret: z.string() }), body);
          if (AppID !== APP.id || AppSecret !== APP.secret) throw new PlatformError(514, "auth failed", 200);
          return success({ URL, ClientConfig: CLIENT_CONFIG });
        },
      },
      {
        name: "connections",
        method: "GET",
        path: /^\/open-apis\/event\/v1\/connection$/,
        kind: "free",
        handle: (): ApiReply => success({ online_instance_cnt: this.connected + this.foreignConnections }),
      },
    ];
  }

  get connected(): number {
    return this.#sockets.clients.size;
  }

  /** Hands the message to one connection at random. Each call is a new delivery, with its own event id. */
  push(message: Message, chat: Chat): void {
    const headers = { type: "event", message_id: newId(""), trace_id: newId(""), sum: "1", seq: "0" };
    const payload = Buffer.from(JSON.stringify(receiveEvent(message, chat)));
    [...this.#sockets.clients][randomInt(this.connected || 1)]?.send(encodeFrame({ kind: "data", headers, payload }));
  }

  dropAll(): void {
    for (const socket of this.#sockets.clients) socket.terminate();
  }
}

function receiveEvent(message: Message, chat: Chat): object {
  return {
    schema: "2.0",
    header: {
      event_id: newId(""),
      event_type: "im.message.receive_v1",
      create_time: String(Date.now()),
      token: "",
      app_id: APP.id,
      tenant_key: TENANT_KEY,
    },
    event: {
      sender: { sender_id: { open_id: message.senderId }, sender_type: "user", tenant_key: TENANT_KEY },
      message: {
        message_id: message.id,
        root_id: message.rootId,
        parent_id: message.parentId,
        thread_id: message.threadId,
        create_time: String(message.createdAt),
        update_time: String(message.createdAt),
        chat_id: chat.id,
        chat_type: chat.type,
        message_type: message.type,
        content: message.content,
        mentions: message.mentions.map(({ key, id, name }) => ({
          key,
          id: { open_id: id },
          name,
          tenant_key: TENANT_KEY,
        })),
      },
    },
  };
}
