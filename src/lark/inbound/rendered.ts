import type { Body } from "../../core/message.ts";
import { isSecondHand, UNOPENED_FORWARD, unreadable } from "./content.ts";
import { namePlaceholders, nameTags } from "./mentions.ts";
import { add, addVideo, folderMarker, MARKDOWN_PICTURE, type Reading } from "./post.ts";
import type { KeyedMention } from "./shapes.ts";

const KEY = String.raw`(\w[\w-]*)`;
const NAME = String.raw`"((?:[^"\\\n]|\\.){0,2000})"`;
const DURATION = String.raw`(?: duration="\d+s")?`;
const PICTURE = new RegExp(String.raw`^\[Image: ${KEY}\]$`);
const FILE = new RegExp(`^<file key="${KEY}" name=${NAME}/>$`);
const VOICE = new RegExp(`^<audio key="${KEY}"${DURATION}/>$`);
const VIDEO = new RegExp(`^<video key="${KEY}" name=${NAME}${DURATION}(?: cover_image_key="${KEY}")?/>$`);
const IN_POST = new RegExp(
  String.raw`${MARKDOWN_PICTURE.source}|\[Media: (file_[\w-]+)\]|^<(file|folder) key="${KEY}" name=${NAME}/>$`,
  "gm",
);
const MENTION_IN_CARD = /\(ou_\w+\)/g;
const ENTITIES: Record<string, string> = { "&amp;": "&", "&lt;": "<", "&gt;": ">" };

/**
 * Reads content as lark-cli renders it in an event line. Anyone can type its markers, so only the message's type
 * decides whether they are looked for.
 */
export function readRendered(type: string, content: string, mentions: KeyedMention[], messageId: string): Body {
  if (type === "text") {
    // lark-cli may read `@_user_10` as `@_user_1` and a zero.
    const isIncomplete = mentions.length >= 10;
    return { text: namePlaceholders(content, []), resources: [], ...(isIncomplete && { isIncomplete }) };
  }
  if (type === "merge_forward") return UNOPENED_FORWARD;
  if (type === "interactive") return card(content, mentions);
  if (isSecondHand(type)) {
    const text = content.replace(/&(?:amp|lt|gt);/g, (entity) => ENTITIES[entity] ?? entity);
    return { text, resources: [], isSecondHand: true };
  }

  const reading: Reading = { messageId, mentions, resources: [] };
  // Older versions drop a post's files, and its real markers look just like typed ones.
  if (type === "post") return { text: post(content, reading), resources: reading.resources, isIncomplete: true };
  const text = loneResource(type, content, reading);
  return text ? { text, resources: reading.resources } : unreadable(type);
}

function card(content: string, mentions: KeyedMention[]): Body {
  const text = content.replace(MENTION_IN_CARD, (found) =>
    mentions.some(({ id }) => found === `(${id})`) ? "" : found,
  );
  const isIncomplete = content === "" || content === "[interactive card]";
  return { text, resources: [], isSecondHand: true, ...(isIncomplete && { isIncomplete }) };
}

function post(content: string, reading: Reading): string {
  return nameTags(content, reading.mentions).replace(
    IN_POST,
    (_marker, picture: string, video: string, kind: string, key: string, name: string) => {
      if (picture) return add(reading, "picture", picture);
      if (video) return add(reading, "video", video);
      return kind === "file" ? add(reading, "file", key, unescaped(name)) : folderMarker(unescaped(name));
    },
  );
}

function loneResource(type: string, content: string, reading: Reading): string | undefined {
  const pattern = new Map(Object.entries({ image: PICTURE, file: FILE, audio: VOICE, media: VIDEO, video: VIDEO }));
  const [, key, name = "", cover] = pattern.get(type)?.exec(content) ?? [];
  if (!key) return undefined;
  if (type === "image") return add(reading, "picture", key);
  if (type === "audio") return add(reading, "voice", key);
  return type === "file" ? add(reading, "file", key, unescaped(name)) : addVideo(reading, key, unescaped(name), cover);
}

function unescaped(name: string): string {
  return name.replace(/\\(.)/g, (_escape, character: string) => ("nrt".includes(character) ? " " : character));
}
