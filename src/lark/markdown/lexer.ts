import { getDefaults, Lexer, type Token, Tokenizer, type Tokens } from "marked";

/** Each level is parsed by recursion, and reads its content again. Anything deeper is taken as prose. */
export const MAX_NESTING = 8;

/** Finds blocks, code and links, and nothing else. */
class Outline extends Tokenizer {
  #depth = 0;

  // HTML and link definitions are shown as text, so they are parsed as text.
  override html = never;
  override tag = never;
  override def = never;
  // Emphasis changes nothing here, and takes quadratic time where it is not closed.
  override emStrong = never;
  override del = never;

  override blockquote(source: string): Tokens.Blockquote | undefined {
    return this.#nested(() => super.blockquote(source));
  }

  override list(source: string): Tokens.List | undefined {
    return this.#nested(() => super.list(source));
  }

  #nested<T>(parse: () => T): T | undefined {
    const token = ++this.#depth > MAX_NESTING ? undefined : parse();
    this.#depth--;
    return token;
  }
}

function never(): undefined {}

export function lex(markdown: string): Token[] {
  return Lexer.lex(markdown, { ...getDefaults(), tokenizer: new Outline() });
}

/** The token and all those inside it, in document order. */
export function descendants(token: Token): Token[] {
  const inside = children(token).flatMap(descendants);
  return [token, ...(token.type === "table" ? inside.map(withEscapedPipes) : inside)];
}

/** A cell loses its escapes before it is parsed, after which its tokens could not be found in the source. */
function withEscapedPipes(token: Token): Token {
  const escaped = (text: string): string => text.replaceAll("|", "\\|");
  return { ...token, raw: escaped(token.raw), ...("text" in token && { text: escaped(token.text) }) };
}

function children(token: Token): Token[] {
  if (token.type === "list") return token.items;
  if (token.type === "table") return [token.header, ...token.rows].flat().flatMap((cell) => cell.tokens);
  return "tokens" in token ? (token.tokens ?? []) : [];
}
