/** What editors and spreadsheets save. Given every encoding that it knows, the detector misreads more short files. */
const ENCODINGS = ["utf-8", "utf-16", "gb18030", "big5hkscs", "cp932", "cp1252"];

export interface Decoded {
  /** U+FFFD stands where the bytes made no character. */
  text: string;
  encoding: string;
}

/** For bytes whose encoding nobody states. Resolves to nothing if they are not text. */
export async function decodeText(bytes: Buffer): Promise<Decoded | undefined> {
  const [{ chardet }, { default: iconv }] = await Promise.all([import("jschardet"), import("iconv-lite")]);
  const found = chardet.detect(bytes, { includeEncodings: ENCODINGS, compatNames: false }).encoding;
  const encoding = found ?? "utf-8";
  const text = iconv.decode(bytes, encoding);
  // It names none for binary files, but also for coloured logs and for text that begins like a bitmap, with "BM".
  return found || !/[\0\ufffd]/.test(text) ? { text, encoding } : undefined;
}
