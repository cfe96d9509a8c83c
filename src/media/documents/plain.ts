import { isUtf8 } from "node:buffer";
import { Trouble } from "../../core/words.ts";
import { bounded, type Extracted, MAX_TEXT_LENGTH } from "./formats.ts";

/** Enough for more than the longest text, at four bytes a character. */
const MAX_BYTES = MAX_TEXT_LENGTH * 4 + 8;
const BYTE_ORDER_MARKS: Record<string, string> = { fffe: "utf-16le", feff: "utf-16be" };
/** What Excel and Notepad save on Chinese Windows. Detectors take short files in it for Big5. */
const WINDOWS_CHINESE = "gb18030";

/** Returns nothing for bytes that are not text. */
export function readPlainText(bytes: Buffer): Extracted | undefined {
  const start = bytes.subarray(0, MAX_BYTES);
  const marked = BYTE_ORDER_MARKS[start.toString("hex", 0, 2)];
  const encoding = marked ?? (isUtf8(bytes) ? "utf-8" : WINDOWS_CHINESE);
  if (!marked && start.includes(0) && (encoding !== "utf-8" || isPadded(start))) return undefined;
  try {
    const text = new TextDecoder(encoding, { fatal: true }).decode(start, { stream: start.length < bytes.length });
    const caveat = encoding === WINDOWS_CHINESE ? "it is not UTF-8, and was taken to be GB18030" : undefined;
    return bounded({ text: text.replace(/\r\n?/g, "\n").replaceAll("\0", ""), gaps: [], caveat });
  } catch (cause) {
    throw new Trouble(
      { en: "its encoding is unknown; save it as UTF-8", zh: "无法识别编码，请另存为 UTF-8" },
      { cause },
    );
  }
}

/** A log may hold a stray zero byte. Binary headers are full of them. */
function isPadded(bytes: Buffer): boolean {
  const header = bytes.subarray(0, 512);
  return header.filter((byte) => byte === 0).length > header.length / 8;
}
