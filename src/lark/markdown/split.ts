import type { Token, Tokens } from "marked";
import { head } from "../../core/text.ts";
import { requestBytes } from "./escape.ts";
import { descendants, lex, MAX_NESTING } from "./lexer.ts";

/** The platform allows 30,000 bytes of request; the rest is for the card and the fields around it. */
const MAX_BYTES = 27_000;
const MAX_TABLES = 3;
/** Text is parsed this much at a time, so that the cost of a piece does not depend on what follows it. */
const WINDOW = 2 * MAX_BYTES;
const TOO_DEEP = new RegExp(`^(?: {0,3}> ?){${MAX_NESTING}}`, "m");

/** The start of some Markdown, and the Markdown that shows the rest of it. */
interface Cut {
  piece: string;
  rest: string;
}

/** Cuts between blocks where it can. A code fence that must be cut is reopened, and a table repeats its header. */
export function* splitMarkdown(markdown: string): Generator<string> {
  let rest = markdown.replace(/\r\n?/g, "\n");
  while (rest.trim() !== "") {
    const window = head(rest, WINDOW);
    const cut = cutBlocks(window);
    if (cut.piece.trim() !== "") yield cut.piece.replace(/^\n+/, "").trimEnd();
    rest = cut.rest + rest.slice(window.length);
  }
}

function cutBlocks(markdown: string): Cut {
  const blocks = lex(markdown);
  const taken = countFitting(blocks);
  const [first] = blocks;
  if (taken > 0 || !first) return { piece: raw(blocks.slice(0, taken)), rest: raw(blocks.slice(taken)) };
  const { piece, rest } = cutInside(first);
  return { piece, rest: rest + raw(blocks.slice(1)) };
}

function countFitting(tokens: Token[]): number {
  let bytes = 0;
  let tables = 0;
  const firstOver = tokens.findIndex((token) => {
    bytes += requestBytes(token.raw);
    tables += descendants(token).filter(({ type }) => type === "table").length;
    return bytes > MAX_BYTES || tables > MAX_TABLES;
  });
  return firstOver < 0 ? tokens.length : firstOver;
}

function cutInside(block: Token): Cut {
  if (block.type === "list") return cutList(block as Tokens.List);
  if (block.type === "blockquote" && !TOO_DEEP.test(block.raw))
    return { piece: "", rest: block.raw.replace(/^ {0,3}> ?/gm, "") };
  const lines = block.raw.split(/(?<=\n)/);
  const fence = block.type === "code" ? /^ {0,3}(`{3,}|~{3,})/.exec(block.raw)?.[1] : undefined;
  const opening = lines.slice(0, block.type === "table" ? 2 : fence ? 1 : 0).join("");
  if (requestBytes(opening) > MAX_BYTES / 4) return cutText(block.raw, MAX_BYTES);

  const closing = fence ? `\n${fence}` : "";
  const { piece, rest } = cutText(block.raw.slice(opening.length), MAX_BYTES - requestBytes(opening + closing));
  const isFinished = rest.trim() === "" || rest.trim() === fence;
  return { piece: opening + piece.replace(/\n$/, "") + closing, rest: isFinished ? "\n" : opening + rest };
}

/** Cuts between items. An item too large by itself gives up its nesting, so that its blocks can be cut. */
function cutList(list: Tokens.List): Cut {
  const items = list.items.slice(0, countFitting(list.items));
  const end = items.reduce((from, item) => list.raw.indexOf(item.raw.trim(), from) + item.raw.trim().length, 0);
  if (end > 0 && items.length < list.items.length) return { piece: list.raw.slice(0, end), rest: list.raw.slice(end) };

  const [marker = "", bullet = "", number = ""] = /^ *(?:([-*+])|(\d+)[.)]) {0,4}/.exec(list.raw) ?? [];
  const indent = new RegExp(`^(?: {1,${marker.length}}|\\t)`, "gm");
  const label = bullet ? "• " : `${number}\\. `;
  const body = list.raw.slice(marker.length).replace(indent, "");
  return { piece: "", rest: /^(```|~~~|\|)/.test(body) ? `${label}\n\n${body}` : label + body };
}

/** Cuts after a line if there is one, else after a sentence or a word, else between characters. */
function cutText(text: string, maxBytes: number): Cut {
  let fitting = text;
  for (let bytes = requestBytes(fitting); bytes > maxBytes; bytes = requestBytes(fitting)) {
    fitting = head(fitting, Math.floor((0.98 * fitting.length * maxBytes) / bytes));
  }
  if (fitting.length === text.length) return { piece: text, rest: "" };
  const after = (marks: string[]): number => Math.max(...marks.map((mark) => fitting.lastIndexOf(mark))) + 1;
  const sentence = after(["。", "！", "？", " "]);
  const end = after(["\n"]) || (sentence > fitting.length / 2 ? sentence : fitting.length);
  return { piece: text.slice(0, end), rest: text.slice(end) };
}

function raw(tokens: Token[]): string {
  return tokens.map((token) => token.raw).join("");
}
