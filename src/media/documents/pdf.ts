import { getDocumentProxy } from "unpdf";
import * as z from "zod";
import { packagePath } from "../../config/package.ts";
import { Trouble } from "../../core/words.ts";
import { type Extracted, LOCKED, MAX_TEXT_LENGTH } from "./formats.ts";

const MAX_PAGES_NAMED = 10;

const content = z.object({ items: z.array(z.object({ str: z.string(), hasEOL: z.boolean() })) });
const annotations = z.array(z.object({ fieldName: z.unknown(), fieldValue: z.unknown() }).partial());

export async function read(bytes: Buffer): Promise<Extracted> {
  const options = { cMapUrl: `${packagePath("dist", "documents", "cmaps")}/`, isEvalSupported: false, verbosity: 0 };
  const pdf = await getDocumentProxy(new Uint8Array(bytes), options).catch((error: Error) => {
    throw error.name === "PasswordException" ? new Trouble(LOCKED) : error;
  });
  let text = "";
  const blank: number[] = [];
  for (let number = 1; number <= pdf.numPages && text.length <= MAX_TEXT_LENGTH; number++) {
    const page = await pdf.getPage(number);
    const { items } = content.parse(await page.getTextContent());
    const printed = items.map(({ str, hasEOL }) => (hasEOL ? `${str}\n` : str)).join("");
    // What was filled into a form is not part of the page.
    const fields = annotations.parse(await page.getAnnotations()).filter((one) => one.fieldName && one.fieldValue);
    const words = [printed, ...fields.map(({ fieldName, fieldValue }) => `${fieldName}: ${fieldValue}`)].join("\n");
    if (words.trim()) text += `## Page ${number}\n${words.trim()}\n\n`;
    else blank.push(number);
    page.cleanup();
  }
  if (!text)
    throw new Trouble({
      en: "it holds no text, as with a scan; send its pages as pictures",
      zh: "其中没有文字，可能是扫描件，请把页面作为图片发送",
    });
  const pages = blank.slice(0, MAX_PAGES_NAMED).join(", ") + (blank.length > MAX_PAGES_NAMED ? "…" : "");
  const gap = { en: `these pages are blank or scanned: ${pages}`, zh: `第 ${pages} 页是空白页或扫描页` };
  return { text: text.trimEnd(), gaps: blank.length > 0 ? [gap] : [] };
}
