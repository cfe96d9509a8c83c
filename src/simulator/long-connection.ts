import { randomInt } from "node:crypto";
import { type WebSocket, WebSocketServer } from "ws";
import * as z from "zod";
import { type ApiReply, PlatformError, parseJson, type Route, success } from "./api/route.ts";
import { pressEvent, receiveEvent } from "./api/shapes.ts";
import { BusHost } from "./bus/host.ts";
import { decodeFrame, encodeFrame } from "./frames.ts";
import { APP, BOT_ID, newId } from "./ids.ts";
import type { Loopback } from "./loopback.ts";
import { GROUP_SCOPE, type Message, type Tenant } from "./tenant.ts";

const CLIENT_CONFIG = { ReconnectCount: -1, ReconnectInterval: 1, ReconnectNonce: 0, PingInterval: 30 };

/** The platform's end of the event WebSocket. With nobody connected, an event is lost. */
export class LongConnection {
  /** Events that a client has answered with code 200. */
  acknowledged = 0;
  /** Connections that some other machine holds for the same app. */
  foreignConnections = 0;
  /** While set, new connections fail in a way that clients retry. */
  refusing = false;
  readonly routes: Route[];
  readonly buses: BusHost;
  readonly #live = new Set<WebSocket>();
  readonly #pushed = new WeakSet<Message>();

  constructor(
    private readonly tenant: Tenant,
    { server, url }: Loopback,
  ) {
    this.buses = new BusHost(url);
    new WebSocketServer({
      server,
      path: "/ws",
      verifyClient: (_, decide): void =>
        decide(!this.refusing, 503, "busy", { "Handshake-Status": "1", "Handshake-Msg": "system busy" }),
    }).on("connection", (socket) => this.#accept(socket));
    const URL = `${url.replace("http", "ws")}/ws?device_id=1&service_id=1`;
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
    return this.#live.size;
  }

  /** Each call is a new delivery, with its own event id, if the app's scopes let it hear the message. */
  push(message: Message): void {
    const chat = this.tenant.chats.get(message.chatId);
    if (!chat) throw new Error(`no chat ${message.chatId}`);
    const isForBot = chat.type === "p2p" || message.mentions.some(({ id }) => id === BOT_ID);
    if (!isForBot && !this.tenant.scopes.has(GROUP_SCOPE)) return;
    this.#pushed.add(message);
    this.#send(receiveEvent(message, chat, this.tenant.now()));
  }

  pushPress(message: Message, value: unknown, from: string): void {
    if (this.tenant.subscribesCallbacks) this.#send(pressEvent(message, value, from, this.tenant.now()));
  }

  dropAll(): void {
    for (const socket of this.#live) socket.terminate();
  }

  /** The present connections go half-open: the platform forgets them, and their clients are never told. */
  silence(): void {
    for (const socket of this.#live) socket.pause();
    this.#live.clear();
  }

  /** The stand-in's bus acknowledges this message and drops it. It must be just said, or said `withoutEvent`. */
  overflow(message: Message): void {
    this.buses.overflowing.add(message.id);
    if (!this.#pushed.has(message)) this.push(message);
  }

  /** The stand-in's bus dies, as after `kill -9`. */
  killBus(): void {
    this.buses.killAll();
  }

  #accept(socket: WebSocket): void {
    this.#live.add(socket);
    socket.on("close", () => this.#live.delete(socket));
    socket.on("error", () => socket.terminate());
    socket.on("message", (bytes: Buffer) => {
      const { headers, payload = new Uint8Array() } = decodeFrame(bytes);
      if (headers.type === "ping") socket.send(encodeFrame({ kind: "control", headers: { type: "pong" } }));
      else if (JSON.parse(Buffer.from(payload).toString()).code === 200) this.acknowledged++;
    });
  }

  /** An event goes to one connection at random. */
  #send(event: object): void {
    const headers = { type: "event", message_id: newId(""), trace_id: newId(""), sum: "1", seq: "0" };
    const payload = Buffer.from(JSON.stringify(event));
    [...this.#live][randomInt(this.connected || 1)]?.send(encodeFrame({ kind: "data", headers, payload }));
  }
}
