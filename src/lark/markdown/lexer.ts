import { Marked, type Token } from "marked";

const never = (): undefined => undefined;
// HTML and link definitions are shown as text, so they are parsed as text.
const parser = new Marked({ tokenizer: { html: never, tag: never, def: never } });

export function lex(markdown: string): Token[] {
  return parser.lexer(markdown);
}

/** The token and all those inside it, in document order. */
export function descendants(token: Token): Token[] {
  return [token, ...children(token).flatMap(descendants)];
}

function children(token: Token): Token[] {
  if (token.type === "list") return token.items;
  if (token.type === "table") return [token.header, ...token.rows].flat().flatMap((cell) => cell.tokens);
  return "tokens" in token ? (token.tokens ?? []) : [];
}
