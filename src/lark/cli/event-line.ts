import { z } from "zod";
import type { Incoming } from "../../core/message.ts";

export const MESSAGE_EVENT = "im.message.receive_v1";

/** Ids end up in argv and in folder names. */
const id = z.string().regex(/^\w[\w-]*$/);

const LONE_PICTURE = /^\[Image: (img_[\w-]+)\]$/g;
const PICTURE_IN_POST = /!\[[^\]\n]{0,200}\]\((img_[\w-]+)\)/g;
const MENTION_IN_POST = /<at user_id="([^"]{0,100})">([^<]{0,200})<\/at>/g;

/** One line of `event consume im.message.receive_v1`. */
export const messageEvent = z
  .object({
    type: z.literal(MESSAGE_EVENT),
    message_id: id,
    chat_id: id,
    chat_type: z.enum(["p2p", "group"]),
    thread_id: id.optional(),
    sender_id: id,
    sender_type: z.string().default("user"),
    create_time: z.string().regex(/^\d{1,15}$/),
    message_type: z.string(),
    content: z.string().default(""),
    mentions: z.array(z.object({ id: z.string().default(""), name: z.string().default("") })).default([]),
  })
  .transform(
    (line): Incoming => ({
      id: line.message_id,
      chatId: line.chat_id,
      chatType: line.chat_type === "p2p" ? "direct" : "group",
      threadId: line.thread_id,
      senderId: line.sender_id,
      fromBot: line.sender_type !== "user",
      sentAt: Number(line.create_time),
      mentions: line.mentions,
      ...readContent(line.message_type, line.content),
    }),
  );

/** Anyone can type lark-cli's markers, so only the message's type decides whether they are looked for. */
function readContent(type: string, content: string): Pick<Incoming, "text" | "pictureKeys" | "unreadableKind"> {
  if (type === "text") return { text: content, pictureKeys: [] };
  if (type !== "image" && type !== "post") return { text: "", pictureKeys: [], unreadableKind: type };

  const pictureKeys: string[] = [];
  const text = content
    .replace(MENTION_IN_POST, (_tag, userId: string, name: string) => `@${name || userId}`)
    .replace(type === "image" ? LONE_PICTURE : PICTURE_IN_POST, (_marker, key: string) => {
      if (!pictureKeys.includes(key)) pictureKeys.push(key);
      return `[picture ${pictureKeys.indexOf(key) + 1}]`;
    });
  return { text, pictureKeys };
}
