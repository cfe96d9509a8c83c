import { randomInt } from "node:crypto";
import { type WebSocket, WebSocketServer } from "ws";
import * as z from "zod";
import { type ApiReply, PlatformError, parseJson, type Route, success } from "./api/route.ts";
import { pressEvent, receiveEvent } from "./api/shapes.ts";
import { BusHost } from "./bus/host.ts";
import { decodeFrame, encodeFrame } from "./frames.ts";
import { APP, BOT_ID, newId } from "./ids.ts";
import type { Loopback } from "./loopback.ts";
import { recallEvent } from "./notices.ts";
import { Redelivery } from "./redelivery.ts";
import { GROUP_SCOPE, type Message, type Tenant } from "./tenant.ts";

const RECONNECTING = { ReconnectCount: -1, ReconnectInterval: 1, ReconnectNonce: 0 };

/** The platform's end of the event WebSocket. With nobody connected, an event is lost. */
export class LongConnection {
  /** Events that a client has answered with code 200. */
  acknowledged = 0;
  /** Connections that some other machine holds for the same app. */
  foreignConnections = 0;
  /** While set, new connections fail in a way that clients retry. */
  refusing = false;
  pingSeconds = 30;
  /** An event larger than this goes in several frames. */
  frameBytes = Number.POSITIVE_INFINITY;
  /** Where clients are told to connect. The ticket stands for the credential in the real address. */
  url: string;
  /** The answers that clients have given to button presses. */
  readonly pressAnswers: unknown[] = [];
  readonly redelivery = new Redelivery();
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
    this.url = `${url.replace("http", "ws")}/ws?device_id=1&service_id=1&ticket=${newId("")}`;
    this.routes = [
      {
        name: "endpoint",
        method: "POST",
        path: /^\/callback\/ws\/endpoint$/,
        kind: "public",
        handle: ({ body }): ApiReply => {
          const { AppID, AppSecret } = parseJson(z.object({ AppID: z.string(), AppSecret: z.string() }), body);
          if (AppID !== APP.id || AppSecret !== APP.secret) throw new PlatformError(514, "auth failed", 200);
          return success({ URL: this.url, ClientConfig: { ...RECONNECTING, PingInterval: this.pingSeconds } });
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
    this.pushEvent(
      receiveEvent(message.recalled ? { ...message, type: "text", content: "" } : message, chat, this.tenant.now()),
    );
  }

  /** Its sender takes the message back. */
  recall(message: Message): void {
    message.recalled = true;
    this.pushEvent(recallEvent(message, this.tenant.now()));
  }

  /** Sends the event until it is acknowledged, or the platform gives up. */
  pushEvent(event: object): void {
    const id = newId("");
    this.redelivery.begin(id, () => this.#send(event, id));
  }

  /** A press is never sent again. */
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
      else this.#takeAnswer(headers.message_id ?? "", JSON.parse(Buffer.from(payload).toString()));
    });
  }

  #takeAnswer(id: string, { code, data }: { code: number; data?: string }): void {
    if (code !== 200) return;
    this.acknowledged++;
    this.redelivery.settle(id);
    if (data) this.pressAnswers.push(JSON.parse(Buffer.from(data, "base64").toString()));
  }

  /** An event goes to one connection at random. Says whether there was one. */
  #send(event: object, id: string = newId("")): boolean {
    const socket = [...this.#live][randomInt(this.connected || 1)];
    const bytes = Buffer.from(JSON.stringify(event));
    const size = Math.min(bytes.length, this.frameBytes);
    const sum = Math.ceil(bytes.length / size);
    for (let seq = 0; seq < sum; seq++) {
      const headers = { type: "event", message_id: id, trace_id: id, sum: String(sum), seq: String(seq) };
      socket?.send(encodeFrame({ kind: "data", headers, payload: bytes.subarray(seq * size, (seq + 1) * size) }));
    }
    return socket !== undefined;
  }
}
