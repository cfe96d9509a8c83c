import { randomUUID } from "node:crypto";
import { basename } from "node:path";
import type { Body, Incoming, Resource } from "../../core/message.ts";
import { attach } from "../../core/resources.ts";
import { type Saying, TERMINAL_PREFIX } from "../../core/terminal.ts";
import { placeOf } from "./sessions.ts";

/** What was typed, and any material, as messages for the door. */
export function messagesOf(
  { text, pictures = [], material }: Saying,
  conversation: string,
  senderId: string,
): Incoming[] {
  const { chatId, threadId } = placeOf(conversation);
  const common = { chatId, threadId, senderId, chatType: "direct", fromBot: false, sentAt: Date.now() } as const;
  const message = (body: (id: string) => Body): Incoming => {
    const id = TERMINAL_PREFIX + randomUUID();
    return { ...common, ...body(id), id, mentions: [] };
  };
  const typed = message((messageId) => {
    const resources: Resource[] = [];
    const markers = pictures.map((key) => attach(resources, { kind: "picture", key, messageId, name: basename(key) }));
    return { text: [text, ...markers].join(" "), resources };
  });
  return material ? [message(() => ({ text: material, resources: [], isSecondHand: true })), typed] : [typed];
}
