import type { Token } from "marked";
import type { TextForm } from "../../core/channel.ts";
import { descendants, lex } from "./lexer.ts";

/** Invisible, and enough to stop Feishu from recognising a tag or an image. */
const BREAK = "\u200b";
const WEB_LINK = /^https?:\/\//i;

type Escape = (prose: string) => string;

/** A stretch of the source that is not treated as prose. */
interface Span {
  source: string;
  shown: string;
}

/** Makes Markdown safe to send: it mentions nobody, forges no tag, and holds no image that Feishu would refuse. */
export function neutralise(markdown: string, form: TextForm): string {
  if (form === "plain") return breakTags(markdown);
  const escapeProse = form === "card" ? withEntities : withBreaks;
  const safe = lex(markdown).map((block) => rewrite(block, escapeProse));
  // Feishu may disagree with our parser about where code ends, so mentions are broken inside code too.
  return safe.join("").replace(/<(?=(?:at|person)\b)/gi, `<${BREAK}`);
}

/** An upper bound on what `text` adds to a request, in any form: escaped, then encoded as JSON twice. */
export function requestBytes(text: string): number {
  return bytesAsString(JSON.stringify(withEntities(text)));
}

/** The size of a JSON document that goes into a request as a string. */
export function bytesAsString(json: string): number {
  // lark-cli writes each of these as a six-byte escape.
  const wide = json.match(/[<>&\u2028\u2029]/g)?.length ?? 0;
  return Buffer.byteLength(JSON.stringify(json)) + 5 * wide;
}

function rewrite(block: Token, escapeProse: Escape): string {
  let done = "";
  let cursor = 0;
  for (const { source, shown } of descendants(block).flatMap((token) => spansOf(token, escapeProse))) {
    const at = block.raw.indexOf(source, cursor);
    if (at < 0) continue;
    done += escapeProse(block.raw.slice(cursor, at)) + shown;
    cursor = at + source.length;
  }
  return done + escapeProse(block.raw.slice(cursor));
}

function spansOf(token: Token, escapeProse: Escape): Span[] {
  const source = token.raw;
  switch (token.type) {
    case "code":
    case "codespan":
      // Line by line, because a list or a quote puts its own prefix between the lines.
      return source.split("\n").flatMap((line) => (line.trim() ? [{ source: line.trim(), shown: line.trim() }] : []));
    case "image":
    case "link": {
      if (source.startsWith("<")) return [{ source, shown: escapeProse(source.slice(1, -1)) }];
      if (!/^!?\[/.test(source) || (token.type === "link" && WEB_LINK.test(token.href))) return [];
      const asLink = source.replace(/^!/, "").replace(/^\[\]/, "[🖼]");
      const asText = token.text && token.text !== token.href ? `${token.text} (${token.href})` : token.href;
      return [{ source, shown: escapeProse(WEB_LINK.test(token.href) ? asLink : asText) }];
    }
    default:
      return [];
  }
}

/** `<br>` stays, as the only way to break a line in a table. */
function withEntities(prose: string): string {
  return breakReferences(prose)
    .replace(/&(?=#?\w{1,32};)/g, "&#38;")
    .replace(/\\\\|\\?<(?!br ?\/?>)/g, (found) => (found === "\\\\" ? found : "&#60;"));
}

function withBreaks(prose: string): string {
  return breakTags(breakReferences(prose));
}

function breakTags(text: string): string {
  return text.replace(/<(?=\/?[a-z])/gi, `<${BREAK}`);
}

/** A link definition would be invisible, and may have been split from the link that needs it. */
function breakReferences(text: string): string {
  return text.replaceAll("![", `!${BREAK}[`).replaceAll("]:", `]${BREAK}:`);
}
