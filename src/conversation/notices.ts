// What Roost says of messages that got no answer.
import type { Button } from "../core/channel.ts";
import { bullets, code, paragraphs } from "../core/markdown.ts";
import { inBoth, type Language, type Words } from "../core/words.ts";
import type { Accepted } from "../store/inbox.ts";
import type { Speech } from "./delivery/composer.ts";

const MAX_EXCERPTS = 25;

export const CUT_OFF: Words = { en: "Interrupted.", zh: "已中断。" };
export const ACCESS_GONE: Words = {
  en: "⚠️ Your access was removed before I got to this, so I have not acted on it.",
  zh: "⚠️ 轮到这条消息时你的权限已被移除，所以我没有处理。",
};

/** It names its turn, so that an old button cannot repeat a later one. */
export function retryButton(turnId: number | undefined, language: Language): Button {
  return { label: { en: "Try again", zh: "重试" }[language], command: `/retry ${turnId}` };
}

export function interrupted(rows: Accepted[]): Speech {
  return withRetry(rows, {
    en: "⚠️ I was interrupted while working on this, and may have done part of it, so I have not started again. `/retry` does that.",
    zh: "⚠️ 处理下面的消息时我被中断了，可能已经做了一部分，所以没有自动重做。发送 `/retry` 可以重试。",
  });
}

export function tooOld(rows: Accepted[], hours: number): Speech {
  const lead = {
    en: `⚠️ This was sent more than ${hours} hours before I could get to it, so I have not acted on it.`,
    zh: `⚠️ 下面的消息发出已超过 ${hours} 小时，我才看到，所以没有处理。`,
  };
  // `/retry` passes over commands, and would find an earlier message.
  if (rows.some(({ command }) => !command))
    return withRetry(rows, {
      en: `${lead.en} \`/retry\` does that, apart from commands.`,
      zh: `${lead.zh}如果仍然需要，请发送 \`/retry\`（命令除外）。`,
    });
  return inBoth((language) => paragraphs(lead[language], excerpts(rows, language)));
}

export function dropped(rows: Accepted[]): Words {
  const lead = { en: "These were waiting, and I have dropped them:", zh: "以下排队中的消息已取消：" };
  return inBoth((language) => paragraphs(lead[language], excerpts(rows, language)));
}

function withRetry(rows: Accepted[], lead: Words): Speech {
  const turnId = rows.at(-1)?.turnId ?? rows[0]?.id;
  return (language) => ({
    markdown: paragraphs(lead[language], excerpts(rows, language)),
    buttons: [retryButton(turnId, language)],
  });
}

function excerpts(rows: Accepted[], language: Language): string {
  const lines = rows.slice(-MAX_EXCERPTS).map(({ message }) => code(message.text || `[${message.unreadableKind}]`, 60));
  const earlier = rows.length - lines.length;
  return bullets(
    earlier > 0 ? [{ en: `${earlier} earlier messages`, zh: `更早的 ${earlier} 条消息` }[language], ...lines] : lines,
  );
}
