import { oneLine } from "./text.ts";

const LINE_BREAK = /\r\n|[\n\v\f\r\x85\u2028\u2029]/;
const MAX_NAME_LENGTH = 120;

/** Marks every line, so there is no closing mark to forge: nothing in the text can stand outside the quotation. */
export function quoteLines(text: string): string {
  return text
    .split(LINE_BREAK)
    .map((line) => `> ${line}`)
    .join("\n");
}

/** People choose their own names, and their files' names. */
export function quoteName(name: string): string {
  return JSON.stringify(oneLine(name.replace(/\p{Cc}/gu, " "), MAX_NAME_LENGTH));
}

export interface Speaker {
  senderId: string;
  senderName?: string;
  fromBot: boolean;
}

export function describeSpeaker({ senderId, senderName, fromBot }: Speaker): string {
  const who = senderName ? `${quoteName(senderName)} (${senderId})` : senderId;
  return fromBot ? `the bot ${who}` : who;
}

/** One entry in a record of who said what. */
export function attributed(said: Speaker & { sentAt: number }, text: string): string {
  return `${describeSpeaker(said)}, ${formatTime(said.sentAt)}:\n${quoteLines(text)}`;
}

/** In this machine's time zone, with its offset: `2026-09-22 16:30 GMT+8`. */
export function formatTime(time: number): string {
  return new Date(time).toLocaleString("sv", {
    ...{ year: "numeric", month: "2-digit", day: "2-digit" },
    ...{ hour: "2-digit", minute: "2-digit", timeZoneName: "shortOffset" },
  });
}
