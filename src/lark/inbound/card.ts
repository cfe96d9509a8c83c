import * as z from "zod";
import { parseJson } from "../../core/text.ts";
import { listOf, optionalText, record } from "./shapes.ts";

const MAX_DEPTH = 40;

/** The properties that hold what a reader sees, in reading order. Cards 1.0 and 2.0 differ only in which they use. */
const SHOWN = [
  ...["header", "i18n_header", "title", "subtitle", "text_tag_list", "label", "text", "content", "i18n"],
  ...["i18n_content", "body", "elements", "i18n_elements", "fields", "columns", "actions", "extra", "options"],
];

const link = z.object({
  href: optionalText,
  url: optionalText,
  multi_url: z.object({ url: optionalText }).catch({ url: "" }),
  behaviors: listOf(z.object({ default_url: z.string() })),
});
const table = z.object({
  columns: listOf(z.object({ name: z.string(), display_name: optionalText })),
  rows: listOf(record),
});
const template = z.object({ data: z.object({ template_variable: record }) });

/** What a card shows, as text. Its buttons' values are not shown, and so are left out. */
export function readCard(card: Record<string, unknown>): string {
  // An event holds a lossy copy of the card, with the card as it was sent beside it.
  if (typeof card.user_dsl === "string" && card.user_dsl) return show(parseJson(card.user_dsl), 0);
  const variables = template.safeParse(card).data?.data.template_variable;
  if (!variables) return show(card, 0);
  return lines(Object.entries(variables).map(([name, value]) => `${name}: ${cell(value)}`));
}

function show(value: unknown, depth: number): string {
  if (typeof value === "string") return value;
  if (depth > MAX_DEPTH) return "";
  if (Array.isArray(value)) {
    // The lossy form holds a list of paragraphs, each a list of pieces.
    const pieces = (row: unknown[]): string => row.map((piece) => show(piece, depth + 1)).join("");
    return lines(value.map((item) => (Array.isArray(item) ? pieces(item) : show(item, depth + 1))));
  }
  const element = record.safeParse(value).data;
  return element ? showElement(element, depth + 1) : "";
}

function showElement(element: Record<string, unknown>, depth: number): string {
  const inner = (): string => {
    const parts = SHOWN.map((name) =>
      name.startsWith("i18n") ? inOneLanguage(element[name], depth) : show(element[name], depth),
    );
    return lines([...new Set(parts)]);
  };
  switch (element.tag) {
    case "hr":
      return "---";
    case "img":
      return `[${["picture in a card", show(element.alt, depth), inner()].filter(Boolean).join(": ")}]`;
    case "at":
    case "person":
      return `<at id=${show(element.user_id, depth)}>${show(element.user_name, depth)}</at>`;
    case "a":
    case "button": {
      const { href, url, multi_url, behaviors } = link.parse(element);
      const address = href || url || multi_url.url || behaviors[0]?.default_url;
      return address ? `[${inner()}](${address})` : `[${inner()}]`;
    }
    case "table": {
      const { columns, rows } = table.parse(element);
      const heads = columns.map(({ name, display_name }) => display_name || name);
      const cells = rows.map((row) => columns.map(({ name }) => cell(row[name])));
      return lines([heads, ...cells].map((row) => row.join(" | ")));
    }
    case "chart":
      return `[chart: ${cell(element.chart_spec)}]`;
    default:
      return inner();
  }
}

function inOneLanguage(versions: unknown, depth: number): string {
  const shown = Object.values(record.safeParse(versions).data ?? {}).map((version) => show(version, depth));
  return shown.find(Boolean) ?? "";
}

function cell(value: unknown): string {
  return typeof value === "string" ? value : show(value, 0) || JSON.stringify(value ?? undefined) || "";
}

export function lines(parts: string[]): string {
  return parts.filter(Boolean).join("\n");
}
