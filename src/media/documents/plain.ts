import { bounded, type Extracted, MAX_TEXT_LENGTH } from "./formats.ts";

/** Enough for more than the longest text, at four bytes a character. */
const MAX_BYTES = MAX_TEXT_LENGTH * 4 + 8;

export function readPlainText(bytes: Buffer): Extracted | undefined {
  const text = new TextDecoder().decode(bytes.subarray(0, MAX_BYTES));
  return text.includes("\0") ? undefined : bounded({ text, gaps: [] });
}
