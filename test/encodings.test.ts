import iconv from "iconv-lite";
import { expect, test } from "vitest";
import { read as readPlainText } from "../src/media/documents/plain.ts";

const CHINESE = ["姓名,12\n", "你好", "sku,qty\nA1,3件\n", "部门,人数\n研发,30\n", "2031-01-06 ERROR 连接超时\n"];

test.each([
  ["gbk", CHINESE],
  ["big5", ["姓名,電話\n陳大文,123\n"]],
  ["shiftjis", ["名前,住所\n山田太郎,東京都です\n"]],
  ["windows-1252", ["José;1", "Price £5 – “ok”"]],
])("a file saved as %s reads like a clean one, and the agent is told of the guess", async (encoding, texts) => {
  for (const text of texts) {
    const saved = iconv.encode(text.replaceAll("\n", "\r\n"), encoding);
    expect(await readPlainText(saved)).toEqual({ text, gaps: [], caveat: expect.stringContaining("not UTF-8") });
  }
});

test.each(["utf-8", "utf-16le", "utf-16be"])("so does one in %s with a byte order mark", async (encoding) => {
  for (const text of [...CHINESE, "a,b\n", "会议纪要：下周一发布新版本，请各位提前准备。"])
    expect(await readPlainText(iconv.encode(text, encoding, { addBOM: true }))).toEqual({ text, gaps: [] });
});

test("UTF-8 is read as it is, whatever it looks like", async () => {
  const late = `${"a,b\n".repeat(100_000)}张三`;
  for (const text of [...CHINESE, "", "BMI,体重\n", "\x1b[31merror\x1b[0m\n", '<meta charset="gbk">中文', late])
    expect(await readPlainText(Buffer.from(text))).toEqual({ text, gaps: [] });
});

test("characters that could not be read are owned up to", async () => {
  const { gaps } = await readPlainText(iconv.encode(`${"a,b\n".repeat(100_000)}张三`, "gbk"));
  expect(gaps).toMatchObject([{ en: expect.stringContaining("save it as UTF-8") }]);
});
