import iconv from "iconv-lite";
import { chardet } from "jschardet";
import type { Words } from "../../core/words.ts";
import { type Extracted, MAX_TEXT_LENGTH } from "./formats.ts";

/** What editors and spreadsheets save. Given every encoding that it knows, the detector misreads more short files. */
const ENCODINGS = ["utf-8", "utf-16", "gb18030", "big5hkscs", "cp932", "cp1252"];
/** Enough for more than the longest text, at four bytes a character. */
const MAX_BYTES = MAX_TEXT_LENGTH * 4 + 8;
const UNREADABLE: Words = {
  en: "some of its characters could not be read; save it as UTF-8",
  zh: "部分字符无法识别，请另存为 UTF-8",
};

/** Resolves to nothing for bytes that are not text. */
export async function read(bytes: Buffer): Promise<Extracted | undefined> {
  const start = bytes.subarray(0, MAX_BYTES);
  const found = chardet.detect(start, { includeEncodings: ENCODINGS, compatNames: false }).encoding;
  const encoding = found ?? "utf-8";
  const text = iconv.decode(start, encoding);
  // It names none for binary files, but also for coloured logs and for text that begins like a bitmap, with "BM".
  if (!found && /[\0\ufffd]/.test(text.slice(0, MAX_TEXT_LENGTH))) return undefined;
  return {
    text: text.replace(/\r\n?/g, "\n").replaceAll("\0", ""),
    gaps: text.slice(0, MAX_TEXT_LENGTH).includes("\ufffd") ? [UNREADABLE] : [],
    caveat: encoding.startsWith("utf") ? undefined : `it is not UTF-8, and was taken to be ${encoding}`,
  };
}
