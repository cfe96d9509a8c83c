import { EventEmitter } from "node:events";
import { newId, OWNER_CHAT, OWNER_ID } from "./ids.ts";

export interface Chat {
  id: string;
  type: "p2p" | "group";
  /** The person in a direct chat. */
  userId?: string;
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
  /** A JSON document in a string, as on the wire. */
  content: string;
  createdAt: number;
  mentions: Mention[];
  parentId?: string;
  rootId?: string;
  threadId?: string;
  recalled?: boolean;
}

export interface Resource {
  kind: "image" | "file";
  bytes: Buffer;
  contentType: string;
  name?: string;
}

/** Everything the simulated Feishu knows. */
export class Tenant extends EventEmitter<{ message: [Message] }> {
  readonly chats = new Map<string, Chat>([[OWNER_CHAT, { id: OWNER_CHAT, type: "p2p", userId: OWNER_ID }]]);
  readonly messages = new Map<string, Message>();
  readonly resources = new Map<string, Resource>();
  readonly tokens = new Set<string>();
  readonly sentByUuid = new Map<string, { message: Message; expiresAt: number }>();
  /** Whether the tenant's data-leak audit refuses e-mail addresses and phone numbers. */
  audits = false;

  directChat(userId: string): Chat {
    return [...this.chats.values()].find((chat) => chat.userId === userId) ?? this.addChat({ type: "p2p", userId });
  }

  addChat(chat: Omit<Chat, "id">): Chat {
    const added = { ...chat, id: newId("oc_") };
    this.chats.set(added.id, added);
    return added;
  }

  addResource(resource: Resource): string {
    const key = newId(resource.kind === "image" ? "img_v3_" : "file_v3_");
    this.resources.set(key, resource);
    return key;
  }

  addMessage(draft: Omit<Message, "id" | "createdAt"> & { createdAt?: number }): Message {
    const message = { ...draft, id: newId("om_"), createdAt: draft.createdAt ?? Date.now() };
    this.messages.set(message.id, message);
    this.emit("message", message);
    return message;
  }
}

/** Where a reply lands. Inside a thread the parent is always the thread's root. */
export function placeReply(
  parent: Message,
  opensThread: boolean,
): Pick<Message, "chatId" | "parentId" | "rootId" | "threadId"> {
  if (opensThread) parent.threadId ??= newId("omt_");
  const rootId = parent.rootId ?? parent.id;
  return { chatId: parent.chatId, rootId, parentId: parent.threadId ? rootId : parent.id, threadId: parent.threadId };
}
