import * as z from "zod";
import type { Incoming, Press } from "../../core/message.ts";
import { parseJson } from "../../core/text.ts";
import { readRendered } from "../inbound/rendered.ts";
import { id, mentionList, milliseconds, optionalId, pressTime, quotedIdOf } from "../inbound/shapes.ts";

export const MESSAGE_EVENT = "im.message.receive_v1";
export const PRESS_EVENT = "card.action.trigger";

/** One line of `event consume im.message.receive_v1`. */
export const messageEvent = z
  .object({
    type: z.literal(MESSAGE_EVENT),
    message_id: id,
    chat_id: id,
    chat_type: z.enum(["p2p", "group"]),
    thread_id: id.optional(),
    root_id: optionalId,
    reply_to: optionalId,
    sender_id: id,
    sender_type: z.string().default("user"),
    create_time: milliseconds,
    message_type: z.string(),
    content: z.string().default(""),
    mentions: mentionList,
  })
  .transform(
    (line): Incoming => ({
      id: line.message_id,
      chatId: line.chat_id,
      chatType: line.chat_type === "p2p" ? "direct" : "group",
      threadId: line.thread_id,
      opensThread: line.thread_id !== undefined && !line.root_id,
      senderId: line.sender_id,
      fromBot: line.sender_type !== "user",
      sentAt: line.create_time,
      mentions: line.mentions.map(({ id, name }) => ({ id, name })),
      quotedId: quotedIdOf(line.reply_to, line.thread_id),
      ...readRendered(line.message_type, line.content, line.mentions, line.message_id),
    }),
  );

/** One line of `event consume card.action.trigger`, if it is for a button that holds a command. */
export const pressEvent = z
  .object({
    type: z.literal(PRESS_EVENT),
    event_id: id,
    operator_id: id,
    chat_id: id,
    message_id: id,
    timestamp: pressTime,
    action_value: z
      .string()
      .transform(parseJson)
      .pipe(z.object({ command: z.string().min(1) })),
  })
  .transform(
    (line): Press => ({
      id: line.event_id,
      senderId: line.operator_id,
      chatId: line.chat_id,
      cardMessageId: line.message_id,
      sentAt: line.timestamp,
      command: line.action_value.command,
    }),
  );
