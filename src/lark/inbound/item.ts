import * as z from "zod";
import type { Posted } from "../../core/message.ts";
import { readContent } from "./content.ts";
import { id, mentionList, milliseconds, optionalId, optionalText, quotedIdOf } from "./shapes.ts";

/** A message as REST calls return it. */
export const item = z.object({
  message_id: id,
  chat_id: optionalId,
  thread_id: optionalId,
  parent_id: optionalId,
  upper_message_id: optionalId,
  msg_type: z.string(),
  create_time: milliseconds,
  deleted: z.boolean().catch(false),
  sender: z
    .object({ id: optionalId, open_bot_id: optionalId, sender_type: optionalText, sender_name: optionalText })
    .partial()
    .catch({}),
  body: z.object({ content: z.string() }).catch({ content: "" }),
  mentions: mentionList,
});
export type Item = z.infer<typeof item>;

/** A forwarded message's resources are handed out only through the outermost forward, its `containerId`. */
export function readItem(found: Item, containerId: string = found.message_id): Posted {
  const { sender, mentions } = found;
  return {
    id: found.message_id,
    chatId: found.chat_id ?? "",
    threadId: found.thread_id,
    // A bot's `id` is its app's, while events and mentions name it by its open_id.
    senderId: sender.open_bot_id ?? sender.id ?? "unknown",
    senderName: sender.sender_name || undefined,
    fromBot: isFromBot(found),
    sentAt: found.create_time,
    mentions: mentions.map(({ id, name }) => ({ id, name })),
    quotedId: quotedIdOf(found.parent_id, found.thread_id),
    ...readContent(found.msg_type, found.body.content, mentions, containerId),
  };
}

export function isFromBot({ sender }: Item): boolean {
  return sender.sender_type === "app" || sender.sender_type === "bot";
}
