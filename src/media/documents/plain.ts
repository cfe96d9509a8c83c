import type { Words } from "../../core/words.ts";
import { decodeText } from "../text.ts";
import { bounded, type Extracted, MAX_TEXT_LENGTH } from "./formats.ts";

/** Enough for more than the longest text, at four bytes a character. */
const MAX_BYTES = MAX_TEXT_LENGTH * 4 + 8;
const UNREADABLE: Words = {
  en: "some of its characters could not be read; save it as UTF-8",
  zh: "部分字符无法识别，请另存为 UTF-8",
};

/** Resolves to nothing for bytes that are not text. */
export async function readPlainText(bytes: Buffer): Promise<Extracted | undefined> {
  const decoded = await decodeText(bytes.subarray(0, MAX_BYTES));
  if (!decoded) return undefined;
  const { text, encoding } = decoded;
  return bounded({
    text: text.replace(/\r\n?/g, "\n").replaceAll("\0", ""),
    gaps: text.slice(0, MAX_TEXT_LENGTH).includes("\ufffd") ? [UNREADABLE] : [],
    caveat: encoding.startsWith("utf") ? undefined : `it is not UTF-8, and was taken to be ${encoding}`,
  });
}
