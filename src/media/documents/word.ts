import mammoth from "mammoth";
import { Trouble } from "../../core/words.ts";
import type { Extracted } from "./formats.ts";
import { tableText } from "./table.ts";

/** The part of mammoth's document model that is read here. Its own plain text loses tables, lists and links. */
interface Element {
  type: string;
  children?: Element[];
  value?: string;
  href?: string;
  styleName?: string | null;
  numbering?: { level: string } | null;
  colSpan?: number;
  rowSpan?: number;
  checked?: boolean;
}

interface Document extends Element {
  notes: { resolve(reference: Element): { body: Element[] } | null };
}

export async function read(buffer: Buffer): Promise<Extracted> {
  let text = "";
  const transformDocument = (document: Document): Document => {
    text = show(document, document)
      .replace(/\n{3,}/g, "\n\n")
      .trim();
    return { ...document, children: [] };
  };
  await mammoth.convertToHtml({ buffer }, { transformDocument });
  if (!text) throw new Trouble({ en: "it holds no text", zh: "其中没有文字" });
  return { text, gaps: [] };
}

function show(element: Element, document: Document): string {
  const inner = (children: Element[] = element.children ?? []): string =>
    children.map((child) => show(child, document)).join("");
  switch (element.type) {
    case "text":
      return element.value ?? "";
    case "tab":
      return "\t";
    case "break":
      return "\n";
    case "image":
      return "[picture in the document]";
    case "checkbox":
      return element.checked ? "☑" : "☐";
    case "hyperlink":
      return element.href ? `[${inner()}](${element.href})` : inner();
    case "noteReference":
      return ` [note: ${inner(document.notes.resolve(element)?.body ?? []).trim()}]`;
    case "paragraph":
      return `${paragraphMark(element)}${inner()}\n`;
    case "table":
      return `\n${tableText(grid(element, (cell) => show(cell, document)))}\n\n`;
    default:
      return inner();
  }
}

function paragraphMark({ styleName, numbering }: Element): string {
  const heading = /^heading (\d)$/i.exec(styleName ?? "")?.[1];
  if (heading) return `${"#".repeat(Number(heading))} `;
  return numbering ? `${"  ".repeat(Number(numbering.level))}- ` : "";
}

/** A merged cell fills every place that it covers, so that the cells after it stay in their columns. */
function grid(table: Element, textOf: (cell: Element) => string): string[][] {
  const ofType = (type: string, { children = [] }: Element): Element[] =>
    children.filter((child) => child.type === type);
  const rows = ofType("tableRow", table);
  const places = rows.map((): string[] => []);
  for (const [top, row] of rows.entries()) {
    let column = 0;
    for (const cell of ofType("tableCell", row)) {
      while (places[top]?.[column] !== undefined) column++;
      const covered = [textOf(cell), ...Array<string>((cell.colSpan ?? 1) - 1).fill("")];
      for (const line of places.slice(top, top + (cell.rowSpan ?? 1)))
        for (const [offset, text] of covered.entries()) line[column + offset] = text;
    }
  }
  return places.map((line) => Array.from(line, (text = "") => text));
}
