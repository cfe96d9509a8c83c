import { oneLine } from "./text.ts";

/** Control and format characters, which could hide or reorder what a person is asked to approve. */
const INVISIBLE = /(?![\n\t])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;

/** A code block that shows the text exactly, whatever it holds. */
export function codeBlock(text: string, language: string = ""): string {
  const fence = "`".repeat(Math.max(3, longestRun(text) + 1));
  const shown = text
    .replaceAll("\r\n", "\n")
    .replace(INVISIBLE, (hidden) => `\\u{${hidden.codePointAt(0)?.toString(16)}}`);
  return `${fence}${language}\n${shown}\n${fence}`;
}

/** Someone's text inside a sentence of Roost's. */
export function code(text: string, maxLength?: number): string {
  const line = oneLine(text, maxLength) || " ";
  const ticks = "`".repeat(longestRun(line) + 1);
  return ticks.length > 1 ? `${ticks} ${line} ${ticks}` : `\`${line}\``;
}

export function bullets(lines: string[]): string {
  return lines.map((line) => `- ${line}`).join("\n");
}

export function paragraphs(...blocks: (string | false | undefined)[]): string {
  return blocks.filter(Boolean).join("\n\n");
}

function longestRun(text: string): number {
  return (text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 0);
}
