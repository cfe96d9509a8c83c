// How approvals and questions are shown. Each button's typed form is written on its card, as presses can go unheard.
import type { Subject } from "../../core/ask.ts";
import type { View } from "../../core/channel.ts";
import { code, codeBlock, paragraphs } from "../../core/markdown.ts";
import { clip } from "../../core/text.ts";
import type { Language, Words } from "../../core/words.ts";

export interface Addressing {
  code: string;
  /** Whose turn it is, when the card goes to someone else. */
  askedBy?: string;
  /** In a group, most apps hear only messages that mention them. */
  needsMention: boolean;
}

export const SEE_ABOVE: Words = { en: "The details are in the messages above.", zh: "详情见上面的消息。" };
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

export function bodyOf({ approval, question }: Subject): string {
  if (approval) return codeBlock(approval.detail);
  return paragraphs(question.text, question.options.map((option, index) => `${index + 1}. ${code(option)}`).join("\n"));
}

export function openCard(
  subject: Subject,
  addressing: Addressing,
  language: Language,
  body: string = bodyOf(subject),
): View {
  const { approval, question } = subject;
  const labels = LABELS[language];
  const { code: id, askedBy, needsMention } = addressing;
  const type = needsMention ? { en: "mention me with", zh: "@我 并输入" } : { en: "type", zh: "输入" };
  if (question) {
    const hint =
      question.options.length > 0
        ? { en: `Press one, or ${type.en} a number or your own answer.`, zh: `点击选项，或${type.zh}序号或你的答案。` }
        : { en: `To answer, ${type.en} your reply.`, zh: `请${type.zh}你的答案。` };
    const buttons = question.options.map((label, index) => ({ label, command: `/answer ${id} ${index + 1}` }));
    return { title: labels.question, markdown: body, buttons, footer: hint[language] };
  }

  const { title, grant } = approval;
  const typed = {
    en: `Or ${type.en} \`/approve ${id}\` or \`/deny ${id}\`.${grant ? ` \`/approve ${id} session\` also allows ${grant.covers.en}.` : ""}`,
    zh: `也可以${type.zh} \`/approve ${id}\` 或 \`/deny ${id}\`。${grant ? `\`/approve ${id} session\` 会同时允许：${grant.covers.zh}。` : ""}`,
  };
  const origin =
    askedBy && { en: `For a request by ${code(askedBy)}:`, zh: `来自 ${code(askedBy)} 的请求：` }[language];
  return {
    title: title[language],
    tone: "attention",
    markdown: paragraphs(origin, body, typed[language]),
    buttons: [
      { label: labels.allow, command: `/approve ${id}`, style: "primary" },
      ...(grant ? [{ label: labels.session, command: `/approve ${id} session` }] : []),
      { label: labels.deny, command: `/deny ${id}`, style: "danger" },
    ],
  };
}

export function closedCard(
  { approval, question }: Subject,
  outcome: Words,
  isGranted: boolean,
  language: Language,
): View {
  return {
    title: approval ? approval.title[language] : LABELS[language].question,
    tone: isGranted ? "good" : "bad",
    markdown: approval ? codeBlock(clip(approval.detail, 2000)) : question.text,
    footer: outcome[language],
  };
}
