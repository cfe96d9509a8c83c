import { head } from "../../core/text.ts";
import { Trouble, type Words } from "../../core/words.ts";

export const MAX_TEXT_LENGTH = 2_000_000;

export type Format = "pdf" | "word" | "excel" | "plain";

export interface Extracted {
  text: string;
  /** What the text lacks. */
  gaps: Words[];
  /** What the agent should know about the text, though the user need not. */
  caveat?: string;
}

/** What the child reports. */
export type Extraction = { extracted?: Extracted; trouble?: Words };

export const LOCKED: Words = {
  en: "it is protected by a password; send a copy without one",
  zh: "文件有密码保护，请发送没有密码的副本",
};
const OLD_FORMAT: Words = {
  en: "it is in an old Office format; save it as .docx, .xlsx or PDF",
  zh: "这是旧版 Office 格式，请另存为 .docx、.xlsx 或 PDF",
};
const CUT: Words = {
  en: `only its first ${MAX_TEXT_LENGTH / 1_000_000} million characters were extracted`,
  zh: `只提取了前 ${MAX_TEXT_LENGTH / 10_000} 万个字符`,
};

const OFFICE_CONTAINER = "d0cf11e0a1b11ae1";
const ZIP = "504b0304";
const ZIP_END = "504b0506";
const ZIP_END_LENGTH = 22;
const ZIP64_END_LENGTH = 76;

/** By content, since names mislead: exports called `.xls` are often `.xlsx`, HTML or tab-separated text. */
export function recognise(bytes: Buffer): Format | undefined {
  const start = bytes.toString("hex", 0, 8);
  if (start === OFFICE_CONTAINER)
    throw new Trouble(bytes.includes("EncryptedPackage", 0, "utf16le") ? LOCKED : OLD_FORMAT);
  if (!start.startsWith(ZIP)) return /^.{0,3}\s*%PDF-/.test(bytes.toString("latin1", 0, 1024)) ? "pdf" : "plain";
  const entries = zipDirectory(bytes);
  if (!entries.includes("[Content_Types].xml")) return undefined;
  if (entries.includes("word/document")) return "word";
  return entries.includes("xl/workbook") ? "excel" : undefined;
}

/** The list of an archive's own entries. The rest of it may hold the names inside other archives. */
function zipDirectory(bytes: Buffer): Buffer {
  const end = bytes.lastIndexOf(ZIP_END, undefined, "hex");
  const isWhole = end >= 0 && end + ZIP_END_LENGTH <= bytes.length;
  return isWhole
    ? bytes.subarray(Math.max(0, end - bytes.readUInt32LE(end + 12) - ZIP64_END_LENGTH), end)
    : Buffer.alloc(0);
}

export function bounded(extracted: Extracted): Extracted {
  const { text, gaps } = extracted;
  return text.length > MAX_TEXT_LENGTH
    ? { ...extracted, text: head(text, MAX_TEXT_LENGTH), gaps: [...gaps, CUT] }
    : extracted;
}
