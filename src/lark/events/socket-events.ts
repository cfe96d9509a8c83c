import * as z from "zod";
import type { Incoming, Press, Recall } from "../../core/message.ts";
import { MESSAGE_EVENT, PRESS_EVENT } from "../cli/event-line.ts";
import { COMMENT_EVENT, rawComment } from "../comments/event.ts";
import { readContent } from "../inbound/content.ts";
import {
  faultyFields,
  id,
  listOf,
  milliseconds,
  optionalId,
  optionalText,
  pressTime,
  quotedIdOf,
} from "../inbound/shapes.ts";

export const RECALL_EVENT = "im.message.recalled_v1";

export type Heard =
  | { type: "message"; message: Incoming }
  | { type: "press"; press: Press }
  | { type: "recall"; recall: Recall }
  /** The app subscribes to more than Roost has a use for. */
  | { type: "other" }
  | { type: "unreadable"; fields: string };

const person = z.object({ open_id: id });
const mention = z
  .object({ key: optionalText, id: z.object({ open_id: optionalText }), name: optionalText })
  .transform((found) => ({ ...found, id: found.id.open_id }));

const received = z
  .object({
    event: z.object({
      sender: z.object({ sender_id: person, sender_type: z.string().default("user") }),
      message: z.object({
        message_id: id,
        chat_id: id,
        chat_type: z.enum(["p2p", "group"]),
        thread_id: optionalId,
        root_id: optionalId,
        parent_id: optionalId,
        create_time: milliseconds,
        message_type: z.string(),
        content: optionalText,
        mentions: listOf(mention),
      }),
    }),
  })
  .transform(({ event: { sender, message } }): Heard => {
    // This is how a message arrives that was recalled before its delivery.
    if (message.content === "") return { type: "other" };
    return {
      type: "message",
      message: {
        id: message.message_id,
        chatId: message.chat_id,
        chatType: message.chat_type === "p2p" ? "direct" : "group",
        threadId: message.thread_id,
        opensThread: message.thread_id !== undefined && !message.root_id,
        senderId: sender.sender_id.open_id,
        fromBot: sender.sender_type !== "user",
        sentAt: message.create_time,
        mentions: message.mentions.map(({ id, name }) => ({ id, name })),
        quotedId: quotedIdOf(message.parent_id, message.thread_id),
        ...readContent(message.message_type, message.content, message.mentions, message.message_id),
      },
    };
  });

const pressed = z
  .object({
    header: z.object({ event_id: id, create_time: pressTime }),
    event: z.object({
      operator: person,
      action: z.object({ value: z.object({ command: z.string().min(1) }) }),
      context: z.object({ open_message_id: id, open_chat_id: id }),
    }),
  })
  .transform(
    ({ header, event: { operator, action, context } }): Heard => ({
      type: "press",
      press: {
        id: header.event_id,
        senderId: operator.open_id,
        chatId: context.open_chat_id,
        cardMessageId: context.open_message_id,
        sentAt: header.create_time,
        command: action.value.command,
      },
    }),
  );

const recalled = z
  .object({ event: z.object({ message_id: id, chat_id: id }) })
  .transform(({ event }): Heard => ({ type: "recall", recall: { id: event.message_id, chatId: event.chat_id } }));

const SCHEMAS = new Map<string, z.ZodType<Heard>>([
  [MESSAGE_EVENT, received],
  [PRESS_EVENT, pressed],
  [RECALL_EVENT, recalled],
  [COMMENT_EVENT, rawComment.transform((message): Heard => ({ type: "message", message }))],
]);

const envelope = z.object({ header: z.object({ event_type: z.string() }) });

/** Reads an event as the platform sends it. It does not throw. */
export function readEvent(event: unknown): Heard {
  const result = SCHEMAS.get(envelope.safeParse(event).data?.header.event_type ?? "")?.safeParse(event);
  if (!result) return { type: "other" };
  return result.data ?? { type: "unreadable", fields: faultyFields(result.error) };
}
