// How approvals and questions are shown. Each button's typed form is written on its card, as presses can go unheard.
import type { Approval, Question } from "../../core/ask.ts";
import type { View } from "../../core/channel.ts";
import { code, codeBlock, paragraphs } from "../../core/markdown.ts";
import type { Language, Words } from "../../core/words.ts";

export const EXPIRED: Words = { en: "Expired without an answer", zh: "未得到回应，已过期" };
export const WITHDRAWN: Words = { en: "No longer needed", zh: "已不再需要" };

export const DECISIONS = {
  once: { en: "Allowed", zh: "已允许" },
  session: { en: "Allowed for this session", zh: "已允许（本会话内有效）" },
  denied: { en: "Denied", zh: "已拒绝" },
};
export type Decision = keyof typeof DECISIONS;

const LABELS = {
  en: { allow: "Allow", session: "Allow for this session", deny: "Deny", question: "A question for you" },
  zh: { allow: "允许", session: "本会话内都允许", deny: "拒绝", question: "想问你一个问题" },
};

/** `askedBy` names the person whose turn it is, when the card goes to someone else. */
export function approvalCard(
  { title, detail, grant }: Approval,
  id: string,
  askedBy: string | undefined,
  language: Language,
): View {
  const labels = LABELS[language];
  const typed = {
    en: `Or type \`/approve ${id}\` or \`/deny ${id}\`.${grant ? ` \`/approve ${id} session\` also allows ${grant.covers.en}.` : ""}`,
    zh: `也可以输入 \`/approve ${id}\` 或 \`/deny ${id}\`。${grant ? `\`/approve ${id} session\` 会同时允许：${grant.covers.zh}。` : ""}`,
  };
  const origin =
    askedBy && { en: `For a request by ${code(askedBy)}:`, zh: `来自 ${code(askedBy)} 的请求：` }[language];
  return {
    title: title[language],
    tone: "attention",
    markdown: paragraphs(origin, codeBlock(detail), typed[language]),
    buttons: [
      { label: labels.allow, command: `/approve ${id}`, style: "primary" },
      ...(grant ? [{ label: labels.session, command: `/approve ${id} session` }] : []),
      { label: labels.deny, command: `/deny ${id}`, style: "danger" },
    ],
  };
}

export function questionCard({ text, options }: Question, id: string, language: Language): View {
  const numbered = options.map((option, index) => `${index + 1}. ${code(option)}`).join("\n");
  const hint =
    options.length > 0
      ? { en: "Press one, or type a number or your own answer.", zh: "点击选项，或直接回复序号或你的答案。" }
      : { en: "Type your answer.", zh: "请直接回复。" };
  return {
    title: LABELS[language].question,
    markdown: paragraphs(text, numbered),
    buttons: options.map((label, index) => ({ label, command: `/answer ${id} ${index + 1}` })),
    footer: hint[language],
  };
}
