import { join } from "node:path";
import { expect, test } from "vitest";
import { extractText } from "../src/media/documents.ts";
import { excel, pdf, word, zip } from "./support/documents.ts";
import { CAT, put, scratch } from "./support/files.ts";

const extract = (name, bytes, limits = undefined, signal = new AbortController().signal) =>
  extractText({ path: put(join(scratch(), name), bytes), bytes }, signal, limits);
const paragraph = (text) => `<w:p><w:r><w:t>${text}</w:t></w:r></w:p>`;
const hex = (digits) => Buffer.from(digits, "hex");
const NOTE = word(paragraph("hello"));

test("a Chinese PDF is read without an embedded font, and pages without text are named", async () => {
  expect(await extract("发票", pdf(["合计 12 元", ""]))).toEqual({
    text: "## Page 1\n合计 12 元",
    gaps: [{ en: expect.stringMatching(/scanned: 2$/), zh: expect.any(String) }],
  });
  await expect(extract("scan.pdf", pdf([""]))).rejects.toThrow("as with a scan");
});

test("Word keeps its tables' columns, whatever the file is called", async () => {
  const cell = (text, property = "") => `<w:tc><w:tcPr>${property}</w:tcPr>${paragraph(text)}</w:tc>`;
  const rows = [
    cell("华东", '<w:vMerge w:val="restart"/>') + cell("Q1") + cell("10"),
    cell("", "<w:vMerge/>") + cell("Q2") + cell("20"),
    cell("合计", '<w:gridSpan w:val="2"/>') + cell("30"),
  ];
  const table = `<w:tbl>${rows.map((row) => `<w:tr>${row}</w:tr>`).join("")}</w:tbl>`;
  expect((await extract("plan.doc", word(paragraph("a &lt; b") + table))).text).toBe(
    "a < b\n\n华东 | Q1 | 10\n华东 | Q2 | 20\n合计 |  | 30",
  );
});

test("Excel gives every sheet, with dates, times and the results of formulas", async () => {
  const cells = [
    '<c r="A1" t="inlineStr"><is><t>甲|乙</t></is></c>',
    '<c r="B1" s="1"><v>46082</v></c><c r="C1" s="2"><v>46082</v></c><c r="D1" s="3"><v>0.395833333333333</v></c>',
    '<c r="E1"><f>0.1+0.2</f><v>0.30000000000000004</v></c><c r="G1"><v>12345678901234567</v></c>',
    '<c r="H1" s="4"><v>1.5</v></c>',
  ];
  const sheets = {
    预算: `<row r="1">${cells.join("")}</row>`,
    Chart: null,
    Last: '<row r="1"><c r="A1"><v>1</v></c></row>',
  };
  expect((await extract("book.xlsx", excel(sheets, [14, 31, 20, 46]))).text).toBe(
    "## Sheet: 预算\n甲\\|乙 | 2026-03-01 | 2026-03-01 | 09:30:00 | 0.3 |  | 12345678901234567 | 36:00:00\n\n## Sheet: Chart\n\n\n## Sheet: Last\n1",
  );
});

test.each([
  ["UTF-8 with a mark", Buffer.from("\ufeff姓名,12\r\n")],
  ["UTF-16", Buffer.from("\ufeff姓名,12\r\n", "utf16le")],
  ["UTF-8 with a stray zero", Buffer.from("姓名,\u000012\n")],
  ["GBK", hex("d0d5c3fb2c31320d0a")],
])("text in %s is read, even under a spreadsheet's name", async (_, bytes) => {
  expect((await extract("export.xls", bytes)).text).toBe("姓名,12\n");
});

test("a long text is cut, and says so", async () => {
  const { text, gaps } = await extract("log", Buffer.from("长".repeat(3_000_000)));
  expect([text.length, gaps[0].en]).toEqual([2_000_000, expect.stringContaining("first 2 million")]);
});

test("other files have no text, not even an archive that holds a document", async () => {
  expect(await extract("cat.bin", CAT)).toBeUndefined();
  expect(await extract("all.zip", zip({ "password/document.docx": NOTE, "more.bin": CAT }))).toBeUndefined();
});

test.each([
  ["old.xls", /old Office format/, hex("d0cf11e0a1b11ae10000")],
  ["locked.xlsx", /password/, Buffer.concat([hex("d0cf11e0a1b11ae1"), Buffer.from("EncryptedPackage", "utf16le")])],
  ["half.docx", /damaged/, NOTE.subarray(0, 200)],
  ["broken.docx", /damaged/, zip({ "[Content_Types].xml": "", "word/document.xml": "<w:" })],
])("%s is refused with its cause", async (name, cause, bytes) => {
  await expect(extract(name, bytes)).rejects.toMatchObject({
    words: { en: expect.stringMatching(cause), zh: expect.stringMatching(/\p{Script=Han}/u) },
  });
});

test("reading ends at the memory limit, at the time limit, and when the turn is stopped", async () => {
  const vast = excel({ Far: '<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>' });
  await expect(extract("far.xlsx", vast, { seconds: 60, megabytes: 250 })).rejects.toThrow("250 MB of memory");
  await expect(extract("a.docx", NOTE, { seconds: 0.001, megabytes: 768 })).rejects.toThrow("longer than");
  await expect(extract("a.docx", NOTE, undefined, AbortSignal.timeout(1))).rejects.toThrow("aborted");
});
