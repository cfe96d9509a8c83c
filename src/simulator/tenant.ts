import { EventEmitter } from "node:events";
import type { CardEntity } from "./card-entity.ts";
import { APP, BOT_ID, newId, OTHER_BOT, OWNER_CHAT, OWNER_ID } from "./ids.ts";
import { Timeline } from "./timeline.ts";

/** The sensitive scope for group messages that do not mention the bot, and for reading a group's history. */
export const GROUP_SCOPE = "im:message.group_msg";

/** What an app registered by QR code is granted. */
const QR_SCOPES = [
  "im:message.p2p_msg:readonly",
  "im:message.group_at_msg:readonly",
  "im:message.group_at_msg.include_bot:readonly",
  "im:message:send_as_bot",
  "im:message:readonly",
  "im:message.reactions:write_only",
  "im:resource",
  "im:chat:read",
  "cardkit:card:write",
  "application:application:self_manage",
  "application:bot.basic_info:read",
  "docs:document.comment:read",
  "docs:document.comment:create",
  "docx:document:readonly",
];

export interface Chat {
  id: string;
  type: "p2p" | "group";
  /** The person in a direct chat. */
  userId?: string;
  name?: string;
}

export interface Mention {
  key: string;
  id: string;
  name: string;
}

export interface Message {
  id: string;
  chatId: string;
  senderId: string;
  type: string;
  /** A JSON document in a string. For a card, the card as it shows now. */
  content: string;
  /** The last whole document that was written, without what was streamed into it. Only this can be read back. */
  contentAsSent: string;
  /** Every state that has shown, the first and the present one included. */
  revisions: { at: number; content: string }[];
  createdAt: number;
  /** On the bot's messages, everyone whom any revision mentioned. */
  mentions: Mention[];
  reactions: string[];
  /** Sent by another app's bot. */
  fromBot?: boolean;
  parentId?: string;
  rootId?: string;
  threadId?: string;
  isThreadReply?: boolean;
  recalled?: boolean;
  /** The card entity that the message shows. */
  cardId?: string;
  /** The contents of a merged forward, which belong to no chat of the bot's. */
  forwarded?: Message[];
}

export type Draft = Omit<Message, "id" | "createdAt" | "contentAsSent" | "revisions" | "reactions"> & {
  createdAt?: number;
};

export interface Resource {
  kind: "image" | "file";
  bytes: Buffer;
  contentType: string;
  name?: string;
}

/** Everything the simulated Feishu knows. */
export class Tenant extends EventEmitter<{ message: [Message]; update: [Message] }> {
  readonly chats = new Map<string, Chat>();
  readonly messages = new Map<string, Message>();
  readonly sentByBot: Message[] = [];
  readonly cards = new Map<string, CardEntity>();
  readonly streamingCards = new Set<CardEntity>();
  readonly resources = new Map<string, Resource>();
  readonly tokens = new Set<string>();
  readonly sentByUuid = new Map<string, { message: Message; expiresAt: number }>();
  /** The id that the app signs in with. */
  appId = APP.id;
  scopes = new Set(QR_SCOPES);
  /** Display names by open id. */
  names = new Map([
    [BOT_ID, APP.name],
    [OTHER_BOT.id, OTHER_BOT.name],
  ]);
  /** Counted calls that this month still allows. */
  quotaLeft = Number.POSITIVE_INFINITY;
  /** Whether the tenant's data-leak audit refuses e-mail addresses and phone numbers. */
  audits = false;
  /** Whether the app has subscribed to button presses in the developer console. */
  subscribesCallbacks = true;
  #clockOffsetMs = 0;
  readonly #directChats = new Map<string, Chat>();
  readonly #timelines = new Map<string, Timeline<Message>>();

  constructor() {
    super();
    this.addChat({ id: OWNER_CHAT, type: "p2p", userId: OWNER_ID });
  }

  /** How far the platform's clock is ahead of this machine's. */
  get clockOffsetMs(): number {
    return this.#clockOffsetMs;
  }

  set clockOffsetMs(offset: number) {
    this.#clockOffsetMs = offset;
    this.closeOverdueStreams();
  }

  now(): number {
    return Date.now() + this.#clockOffsetMs;
  }

  closeOverdueStreams(): void {
    for (const card of this.streamingCards) card.closeIfOverdue();
  }

  directChat(userId: string): Chat {
    return this.#directChats.get(userId) ?? this.addChat({ type: "p2p", userId });
  }

  addChat(chat: Omit<Chat, "id"> & { id?: string }): Chat {
    const added = { id: newId("oc_"), ...chat };
    this.chats.set(added.id, added);
    if (added.userId) this.#directChats.set(added.userId, added);
    return added;
  }

  addResource(resource: Resource): string {
    const key = newId(resource.kind === "image" ? "img_v3_" : "file_v3_");
    this.resources.set(key, resource);
    return key;
  }

  /** A message that is not yet in any chat. */
  createMessage({ createdAt = this.now(), ...draft }: Draft): Message {
    const { content } = draft;
    const revisions = [{ at: createdAt, content }];
    return { ...draft, id: newId("om_"), createdAt, contentAsSent: content, revisions, reactions: [] };
  }

  addMessage(draft: Draft): Message {
    const message = this.createMessage(draft);
    this.messages.set(message.id, message);
    if (message.senderId === BOT_ID) this.sentByBot.push(message);
    if (!message.isThreadReply) this.timeline(message.chatId).add(message);
    if (message.threadId) {
      const thread = this.timeline(message.threadId);
      // An older message becomes a root when the first reply opens its thread.
      const root = thread.first ? undefined : this.messages.get(message.rootId ?? "");
      if (root) thread.add(root);
      thread.add(message);
    }
    this.emit("message", message);
    return message;
  }

  revise(message: Message, content: string, mentions: Mention[] = []): void {
    if (content === message.content) return;
    message.content = content;
    message.revisions.push({ at: this.now(), content });
    message.mentions.push(...mentions.filter(({ id }) => !message.mentions.some((known) => known.id === id)));
    this.emit("update", message);
  }

  /** A thread's messages, or a chat's without the replies inside its threads. */
  timeline(chatOrThreadId: string): Timeline<Message> {
    const timeline = this.#timelines.get(chatOrThreadId) ?? new Timeline();
    this.#timelines.set(chatOrThreadId, timeline);
    return timeline;
  }
}

/** Where a reply lands. Inside a thread the parent is always the thread's root. */
export function placeReply(
  parent: Message,
  opensThread: boolean,
): Pick<Message, "chatId" | "parentId" | "rootId" | "threadId" | "isThreadReply"> {
  if (opensThread) parent.threadId ??= newId("omt_");
  const { chatId, threadId } = parent;
  if (!threadId) return { chatId, rootId: parent.rootId ?? parent.id, parentId: parent.id };
  const rootId = parent.isThreadReply ? parent.rootId : parent.id;
  return { chatId, rootId, parentId: rootId, threadId, isThreadReply: true };
}

/** The message, and everything forwarded inside it at any depth. */
export function withForwarded(message: Message): Message[] {
  return [message, ...(message.forwarded ?? []).flatMap(withForwarded)];
}
