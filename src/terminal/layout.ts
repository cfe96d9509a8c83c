// Lines of styled text, measured in columns.
import stringWidth from "string-width";
import wrapAnsi from "wrap-ansi";
import { harmless } from "./text.ts";
import type { Theme } from "./theme.ts";

const graphemes = new Intl.Segmenter();
const STRETCH = /.{1,256}/gsu;
/** It has no spaces to break at. */
const CHINESE = /\p{sc=Han}{4}/u;

export interface Canvas {
  width: number;
  theme: Theme;
}

/** For all text that comes from outside. */
export function plain(text: string): string {
  return harmless(text).replaceAll("\t", "    ");
}

/** A stretch at a time, since Node 20 copies all of its input for each character. */
export function charactersOf(text: string): string[] {
  const characters: string[] = [];
  for (const stretch of text.match(STRETCH) ?? []) {
    // The last character may go on in this stretch.
    for (const { segment } of graphemes.segment((characters.pop() ?? "") + stretch)) characters.push(segment);
  }
  return characters;
}

export function wrap(text: string, width: number): string[] {
  const columns = Math.max(2, width);
  return text.split("\n").flatMap((line) => {
    if (stringWidth(line) <= columns) return line;
    return wrapAnsi(line, columns, { hard: true, wordWrap: !CHINESE.test(line) }).split("\n");
  });
}

/** Breaks at the edge, and keeps every space. */
export function wrapExactly(text: string, width: number): string[] {
  const options = { hard: true, wordWrap: false, trim: false };
  return text
    .split("\n")
    .flatMap((line) => (stringWidth(line) <= width ? line : wrapAnsi(line, Math.max(2, width), options).split("\n")));
}

/** Puts `first` before the first line, and as many spaces, or `rest`, before the others. */
export function hang(first: string, lines: string[], rest: string = " ".repeat(stringWidth(first))): string[] {
  return lines.map((line, index) => (index === 0 ? first : rest) + line);
}

/** One line of unstyled text. */
export function fit(text: string, width: number, keep: "start" | "end" = "start"): string {
  const line = plain(text).replace(/\s+/g, (gap) => (gap.includes("\n") ? " " : gap));
  const near = keep === "start" ? line.slice(0, 4 * width) : line.slice(-4 * width);
  if (near === line && stringWidth(line) <= width) return line;
  const characters = keep === "start" ? charactersOf(near) : charactersOf(near).reverse();
  let room = width - 1;
  const kept = characters.filter((character) => {
    room -= stringWidth(character);
    return room >= 0;
  });
  return keep === "start" ? `${kept.join("")}…` : `…${kept.reverse().join("")}`;
}

export function pad(text: string, width: number): string {
  return text + " ".repeat(Math.max(0, width - stringWidth(text)));
}
