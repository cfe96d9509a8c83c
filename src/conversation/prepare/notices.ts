import type { Resource } from "../../core/message.ts";
import { quoteName } from "../../core/quoting.ts";
import { inBoth, type Words, wordsOf } from "../../core/words.ts";

const MAX_NAMED = 10;
const KINDS: Record<Resource["kind"], Words> = {
  picture: { en: "Picture", zh: "图片" },
  file: { en: "File", zh: "文件" },
  voice: { en: "Voice message", zh: "语音" },
  video: { en: "Video", zh: "视频" },
};
const UNREADABLE_KINDS = new Map<string, Words>([
  ["sticker", { en: "sticker", zh: "表情包" }],
  ["folder", { en: "folder", zh: "文件夹" }],
  ["hongbao", { en: "red packet", zh: "红包" }],
  ["video_chat", { en: "call", zh: "通话" }],
  ["interactive", { en: "card without text", zh: "没有文字的卡片" }],
]);

/** A resource, with its number in the turn. */
export interface Numbered extends Resource {
  number: number;
}

export const NO_VISION_MODEL: Words = {
  en: "I could not look at your pictures, because no vision model is set (FEISHU_VISION_MODEL).",
  zh: "还没有设置视觉模型（FEISHU_VISION_MODEL），我看不到你发的图片。",
};
export const NO_SPEECH_MODEL: Words = {
  en: "I cannot listen to voice messages, because no speech model is set (ROOST_SPEECH_MODEL).",
  zh: "还没有设置语音模型（ROOST_SPEECH_MODEL），我听不了语音消息。",
};
export const FORWARD: Words = { en: "The forwarded content", zh: "转发的内容" };
export const QUOTE: Words = { en: "The quoted message", zh: "引用的消息" };
export const DISCUSSION: Words = { en: "The recent discussion", zh: "最近的群聊内容" };

export function labelOf({ kind, number, name }: Numbered): Words {
  return inBoth((language) => `${KINDS[kind][language]} ${number}${name ? ` (${quoteName(name)})` : ""}`);
}

export function notFetched(what: Words, error: unknown): Words {
  const why = wordsOf(error);
  return { en: `${what.en} could not be fetched: ${why.en}`, zh: `${what.zh}：获取失败，${why.zh}` };
}

export function notRead(what: Words, error: unknown): Words {
  const why = wordsOf(error);
  return { en: `${what.en} could not be read: ${why.en}`, zh: `${what.zh}：无法读取，${why.zh}` };
}

export function partlyRead(what: Words, gap: Words): Words {
  return { en: `${what.en} was read in part: ${gap.en}`, zh: `${what.zh}：未能读全，${gap.zh}` };
}

export function unreadable(kind: string): Words {
  const { en = kind, zh = kind } = UNREADABLE_KINDS.get(kind) ?? {};
  return {
    en: `I cannot read this kind of message (${en}). Text, pictures, files and forwarded messages work.`,
    zh: `我还读不了这类消息（${zh}）。文字、图片、文件和合并转发都可以。`,
  };
}

export function leftOut(limit: number, rest: Numbered[]): Words {
  const labels = rest.slice(0, MAX_NAMED).map(labelOf);
  const list = inBoth((language) => labels.map((label) => label[language]).join(", ") + (rest[MAX_NAMED] ? "…" : ""));
  return {
    en: `I read at most ${limit} attachments at a time, and left out ${rest.length}: ${list.en}`,
    zh: `一次最多读取 ${limit} 个附件，有 ${rest.length} 个未读取：${list.zh}`,
  };
}
