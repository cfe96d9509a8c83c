import * as z from "zod";
import type { Body } from "../../core/message.ts";
import { formatTime } from "../../core/quoting.ts";
import { parseJson } from "../../core/text.ts";
import { lines, readCard } from "./card.ts";
import { namePlaceholders, nameTags } from "./mentions.ts";
import { add, addVideo, type Reading, readPost } from "./post.ts";
import { id, type KeyedMention, listOf, optionalId, optionalText, record } from "./shapes.ts";

type Read = (content: unknown, reading: Reading) => string | undefined;

/** Seconds in some kinds, milliseconds in others, and zero for none. */
const time = z.coerce
  .number()
  .positive()
  .max(1e14)
  .transform((value) => formatTime(value < 1e11 ? value * 1000 : value))
  .catch("");

const video = kind(z.object({ file_key: id, file_name: optionalText, image_key: optionalId }), (found, reading) =>
  addVideo(reading, found.file_key, found.file_name, found.image_key),
);
const calendar = kind(z.object({ summary: optionalText, start_time: time, end_time: time }), (event) =>
  lines([`Calendar event: ${event.summary}`, [event.start_time, event.end_time].filter(Boolean).join(" ~ ")]),
);

const OWN = new Map<string, Read>(
  Object.entries({
    text: kind(z.object({ text: z.string() }), ({ text }, { mentions }) => namePlaceholders(text, mentions)),
    post: kind(record, readPost),
    image: kind(z.object({ image_key: id }), ({ image_key }, reading) => add(reading, "picture", image_key)),
    file: kind(z.object({ file_key: id, file_name: optionalText }), ({ file_key, file_name }, reading) =>
      add(reading, "file", file_key, file_name),
    ),
    audio: kind(z.object({ file_key: id }), ({ file_key }, reading) => add(reading, "voice", file_key)),
    media: video,
    video,
  }),
);

const SECOND_HAND = new Map<string, Read>(
  Object.entries({
    interactive: kind(record, (card, { mentions }) => namePlaceholders(nameTags(readCard(card), mentions), mentions)),
    share_chat: kind(z.object({ chat_id: id }), ({ chat_id }) => `[Chat card: ${chat_id}]`),
    share_user: kind(z.object({ user_id: id }), ({ user_id }) => `[User card: ${user_id}]`),
    location: kind(
      z.object({ name: optionalText, latitude: optionalText, longitude: optionalText }),
      ({ name, latitude, longitude }) =>
        lines([`[Location: ${name}]`, latitude && `latitude ${latitude}, longitude ${longitude}`]),
    ),
    share_calendar_event: calendar,
    general_calendar: calendar,
    calendar,
    todo: kind(z.object({ summary: record, due_time: time }), ({ summary, due_time }, reading) =>
      lines([`Task: ${readPost(summary, reading)}`, due_time && `Due: ${due_time}`]),
    ),
    vote: kind(z.object({ topic: optionalText, options: listOf(z.string()) }), ({ topic, options }) =>
      lines([`Vote: ${topic}`, ...options.map((option) => `• ${option}`)]),
    ),
  }),
);

/** A merged forward's own content is a placeholder. Its messages come only with a fetch. */
export const UNOPENED_FORWARD: Body = {
  text: "[Merged forward]",
  resources: [],
  isSecondHand: true,
  isIncomplete: true,
};

/** Reads a message's content as the platform gives it, in an event or over REST. It does not throw. */
export function readContent(type: string, contentJson: string, mentions: KeyedMention[], messageId: string): Body {
  if (type === "merge_forward") return UNOPENED_FORWARD;
  const reading: Reading = { messageId, mentions, resources: [] };
  const text = (OWN.get(type) ?? SECOND_HAND.get(type))?.(parseJson(contentJson), reading);
  if (!text) return unreadable(type);
  return { text, resources: reading.resources, ...(isSecondHand(type) && { isSecondHand: true }) };
}

export function isSecondHand(type: string): boolean {
  return SECOND_HAND.has(type);
}

export function unreadable(type: string): Body {
  return { text: "", resources: [], unreadableKind: type };
}

function kind<Shape>(schema: z.ZodType<Shape>, read: (content: Shape, reading: Reading) => string): Read {
  return (content, reading) => {
    const result = schema.safeParse(content);
    return result.success ? read(result.data, reading) : undefined;
  };
}
