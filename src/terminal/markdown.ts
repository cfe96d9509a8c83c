import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import stringWidth from "string-width";
import { lex } from "../lark/markdown/lexer.ts";
import { type Canvas, hang, pad, plain, wrap, wrapExactly } from "./layout.ts";
import type { Theme } from "./theme.ts";

/** Emphasis that is never closed takes quadratic time to parse. */
const MAX_STYLED_LENGTH = 3000;

export function drawMarkdown(markdown: string, canvas: Canvas): string[] {
  return blocks(lex(plain(markdown)), canvas, true);
}

/** How much of a text that is still being written consists of finished blocks. The text must be `harmless`. */
export function finishedLength(markdown: string): number {
  const tokens = lex(markdown);
  const last = tokens.findLastIndex(({ type }) => type !== "space");
  // "2" may yet become the next item of the list above it.
  const isUnsure = tokens[last]?.raw.trim().match(/^(\d+\.?|[-*+])$/);
  const open = tokens.slice(last).reduce((text, { raw }) => text + raw, "");
  return last > 0 && !isUnsure && markdown.endsWith(open) ? markdown.length - open.length : 0;
}

function blocks(tokens: Token[], canvas: Canvas, isSpaced: boolean): string[] {
  return tokens
    .map((token) => block(token as MarkedToken, canvas))
    .filter((lines) => lines.length > 0)
    .flatMap((lines, index) => (isSpaced && index > 0 ? ["", ...lines] : lines));
}

function block(token: MarkedToken, canvas: Canvas): string[] {
  const { width, theme } = canvas;
  switch (token.type) {
    case "space":
    case "checkbox":
      return [];
    case "heading":
      return wrap(theme.bold(theme.accent(inline(token.text, theme))), width);
    case "code":
      return wrapExactly(plain(token.text), width - 2).map((line) => `  ${theme.code(line)}`);
    case "blockquote":
      return blocks(token.tokens, { theme, width: width - 2 }, true).map((line) => theme.faint("│ ") + line);
    case "list":
      return token.items.flatMap((item, index) => {
        const bullet = token.ordered ? `${Number(token.start) + index}. ` : "• ";
        const marker = item.task ? `${bullet}[${item.checked ? "x" : " "}] ` : bullet;
        const lines = blocks(item.tokens, { theme, width: width - marker.length }, false);
        return hang(theme.faint(marker), lines.length > 0 ? lines : [""]);
      });
    case "table":
      return table(token, canvas);
    case "hr":
      return [theme.faint("─".repeat(Math.max(1, Math.min(width, 40))))];
    default:
      return wrap(inline("text" in token ? token.text : token.raw, theme), width);
  }
}

function inline(source: string, theme: Theme): string {
  return source.length > MAX_STYLED_LENGTH ? plain(source) : spans(Lexer.lexInline(source), theme);
}

function spans(tokens: Token[], theme: Theme): string {
  return tokens.map((token) => span(token as MarkedToken, theme)).join("");
}

function span(token: MarkedToken, theme: Theme): string {
  switch (token.type) {
    case "strong":
      return theme.bold(spans(token.tokens, theme));
    case "em":
      return theme.italic(spans(token.tokens, theme));
    case "del":
      return token.raw.startsWith("~~") ? theme.struck(spans(token.tokens, theme)) : plain(token.raw);
    case "codespan":
      return theme.code(plain(token.text));
    case "br":
      return "\n";
    case "link":
    case "image": {
      // The address is always shown, so that a label cannot disguise it.
      const address = theme.underline(plain(token.href));
      return token.text === "" || token.href.endsWith(token.raw) ? address : `${plain(token.text)} (${address})`;
    }
    default:
      return plain("text" in token ? token.text : token.raw);
  }
}

/** The widest columns give way first, and their cells wrap. */
function table({ header, rows }: Tokens.Table, { width, theme }: Canvas): string[] {
  const head = header.map(({ text }) => theme.bold(inline(text, theme)));
  const body = rows.map((row) => row.map(({ text }) => inline(text, theme)));
  const widths = head.map((_, column) => Math.max(1, ...[head, ...body].map((row) => stringWidth(row[column] ?? ""))));
  const room = width - 2 * (widths.length - 1);
  for (let excess = widths.reduce((sum, one) => sum + one, -room); excess > 0; excess--) {
    const widest = Math.max(...widths);
    if (widest > 2) widths[widths.indexOf(widest)] = widest - 1;
  }
  const drawRow = (row: string[]): string[] => {
    const cells = widths.map((columns, column) => wrap(row[column] ?? "", columns));
    return Array.from({ length: Math.max(...cells.map(({ length }) => length)) }, (_, line) =>
      cells
        .map((cell, column) => pad(cell[line] ?? "", widths[column] ?? 0))
        .join("  ")
        .trimEnd(),
    );
  };
  const rule = theme.faint(widths.map((columns) => "─".repeat(columns)).join("  "));
  return [...drawRow(head), rule, ...body.flatMap(drawRow)];
}
