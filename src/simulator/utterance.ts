import { FORWARD_PLACEHOLDER } from "./api/shapes.ts";
import { APP, BOT_ID, newId, OTHER_BOT, OWNER_ID } from "./ids.ts";
import { type Draft, type Mention, type Message, placeReply, type Tenant } from "./tenant.ts";

export interface NamedFile {
  name: string;
  bytes: Buffer;
}

/** What a person sends. By default the owner, in their direct chat. */
export interface Utterance {
  text?: string;
  pictures?: Buffer[];
  /** One file alone is a file message. With anything more, they hang on a post. */
  files?: NamedFile[];
  voice?: Buffer;
  video?: NamedFile & { cover: Buffer };
  forwarded?: Utterance[];
  card?: object;
  /** Any other kind of message, in the platform's own form. */
  raw?: { type: string; content: object };
  from?: string;
  /** The sender is another app's bot. */
  fromBot?: boolean;
  chatId?: string;
  mentionsBot?: boolean;
  /** Other people, each mentioned where the text has `@Name`. */
  mentions?: { id: string; name: string }[];
  quote?: Message;
  /** `true` opens a topic; a message continues its topic. */
  thread?: true | Message;
  sentAt?: number;
  /** The message is stored, but its event goes missing. */
  withoutEvent?: boolean;
}

interface Body {
  type: string;
  content: object;
}

/** Turns an utterance into a message in the platform's form, and stores its attachments. */
export function draftOf(tenant: Tenant, utterance: Utterance): Draft {
  const { fromBot, from = fromBot ? OTHER_BOT.id : OWNER_ID, thread, quote } = utterance;
  const people = [...(utterance.mentionsBot ? [{ id: BOT_ID, name: APP.name }] : []), ...(utterance.mentions ?? [])];
  const mentions = people.map(({ id, name }, index) => ({ key: `@_user_${index + 1}`, id, name }));
  const { type, content } = utterance.raw ?? bodyOf(tenant, utterance, mentions);
  const parent = typeof thread === "object" ? thread : quote;
  const place = parent
    ? placeReply(parent, thread !== undefined)
    : { chatId: utterance.chatId ?? tenant.directChat(from).id, threadId: thread && newId("omt_") };
  const elsewhere = utterance.forwarded && newId("oc_");
  return {
    ...place,
    senderId: from,
    fromBot,
    type,
    content: JSON.stringify(content),
    mentions,
    createdAt: utterance.sentAt,
    forwarded: utterance.forwarded?.map((child) =>
      tenant.createMessage(draftOf(tenant, { chatId: elsewhere, ...child })),
    ),
  };
}

function bodyOf(tenant: Tenant, utterance: Utterance, mentions: Mention[]): Body {
  const { pictures = [], files = [], voice, video, card, forwarded } = utterance;
  const picture = (bytes: Buffer): string => tenant.addResource({ kind: "image", bytes, contentType: "image/png" });
  const file = ({ name, bytes }: NamedFile, contentType = "application/octet-stream"): object => ({
    file_key: tenant.addResource({ kind: "file", bytes, name, contentType }),
    file_name: name,
  });

  if (card) return { type: "interactive", content: card };
  if (forwarded) return { type: "merge_forward", content: { content: FORWARD_PLACEHOLDER } };
  if (video)
    return {
      type: "media",
      content: { ...file(video, "video/mp4"), image_key: picture(video.cover), duration: 12_000 },
    };
  if (voice) {
    const file_key = tenant.addResource({ kind: "file", bytes: voice, contentType: "audio/opus" });
    return { type: "audio", content: { file_key, duration: 4000 } };
  }

  const text = withKeys(utterance, mentions);
  const images = pictures.map((bytes) => ({ image_key: picture(bytes) }));
  const attached = files.map((each) => file(each));
  const [only, ...more] = [...images, ...attached];
  if (!only) return { type: "text", content: { text } };
  if (!text && more.length === 0) return { type: images.length > 0 ? "image" : "file", content: only };
  const paragraphs = [postNodes(text, mentions), ...images.map((image) => [{ tag: "img", ...image }])];
  return { type: "post", content: { title: "", content: paragraphs, files: files.length > 0 ? attached : undefined } };
}

function withKeys({ text = "", mentionsBot }: Utterance, mentions: Mention[]): string {
  const longestFirst = mentions.slice(mentionsBot ? 1 : 0).sort((a, b) => b.name.length - a.name.length);
  const keyed = longestFirst.reduce((result, { key, name }) => result.replaceAll(`@${name}`, key), text);
  return mentionsBot ? `@_user_1 ${keyed}` : keyed;
}

function postNodes(text: string, mentions: Mention[]): object[] {
  const pieces = text.split(/(@_user_\d+)/).filter(Boolean);
  return pieces.map((piece) => {
    const mention = mentions.find(({ key }) => key === piece);
    return mention ? { tag: "at", user_id: mention.key, user_name: mention.name } : { tag: "text", text: piece };
  });
}
