import { appRoutes } from "./api/app.ts";
import { Gateway, type GatewayOptions } from "./api/gateway.ts";
import { messageRoutes } from "./api/messages.ts";
import { resourceRoutes } from "./api/resources.ts";
import { APP, BOT_ID, newId, OWNER_ID } from "./ids.ts";
import { LongConnection } from "./long-connection.ts";
import { type Loopback, serveOnLoopback } from "./loopback.ts";
import { type Message, placeReply, Tenant } from "./tenant.ts";

/** What a person sends. By default the owner, in their direct chat. */
export interface Utterance {
  text?: string;
  pictures?: Buffer[];
  /** Any other kind of message, in the platform's own form. */
  raw?: { type: string; content: object };
  from?: string;
  chatId?: string;
  mentionsBot?: boolean;
  /** `true` opens a topic; a message continues its topic. */
  thread?: true | Message;
  sentAt?: number;
  /** The message is stored, but its event goes missing. */
  withoutEvent?: boolean;
}

/** A strict local Feishu: HTTP API and long connection. */
export class Simulator {
  readonly tenant = new Tenant();
  readonly events: LongConnection;
  readonly gateway: Gateway;

  static async start(options: GatewayOptions = {}): Promise<Simulator> {
    const loopback = await serveOnLoopback((request, response) => simulator.gateway.serve(request, response));
    const simulator: Simulator = new Simulator(loopback, options);
    return simulator;
  }

  private constructor(
    readonly loopback: Loopback,
    options: GatewayOptions,
  ) {
    this.events = new LongConnection(loopback.server, loopback.url);
    const routes = [...messageRoutes, ...resourceRoutes, ...appRoutes, ...this.events.routes];
    this.gateway = new Gateway(this.tenant, routes, options);
  }

  say(utterance: Utterance): Message {
    const { from = OWNER_ID, chatId = this.tenant.directChat(from).id, thread, mentionsBot } = utterance;
    const { type, content } = utterance.raw ?? this.#compose(utterance);
    const message = this.tenant.addMessage({
      chatId,
      ...(thread === true ? { threadId: newId("omt_") } : thread && placeReply(thread, true)),
      senderId: from,
      type,
      content: JSON.stringify(content),
      mentions: mentionsBot ? [{ key: "@_user_1", id: BOT_ID, name: APP.name }] : [],
      createdAt: utterance.sentAt,
    });
    if (!utterance.withoutEvent) this.deliver(message);
    return message;
  }

  /** Pushes the message's event; a second call is a redelivery. */
  deliver(message: Message): void {
    const chat = this.tenant.chats.get(message.chatId);
    if (!chat) throw new Error(`no chat ${message.chatId}`);
    this.events.push(message, chat);
  }

  botMessages(): Message[] {
    return [...this.tenant.messages.values()].filter((message) => message.senderId === BOT_ID);
  }

  close(): Promise<void> {
    return this.loopback.close();
  }

  #compose({ text = "", pictures = [], mentionsBot }: Utterance): { type: string; content: object } {
    const keys = pictures.map((bytes) => this.tenant.addResource({ kind: "image", bytes, contentType: "image/png" }));
    if (keys.length === 0) return { type: "text", content: { text: mentionsBot ? `@_user_1 ${text}` : text } };
    if (keys.length === 1 && !text && !mentionsBot) return { type: "image", content: { image_key: keys[0] } };
    const mention = mentionsBot ? [{ tag: "at", user_id: "@_user_1", user_name: APP.name }] : [];
    const paragraphs = [[...mention, { tag: "text", text }], ...keys.map((key) => [{ tag: "img", image_key: key }])];
    return { type: "post", content: { title: "", content: paragraphs } };
  }
}
