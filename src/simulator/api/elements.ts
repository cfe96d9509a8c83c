import { Lexer, type Token, walkTokens } from "marked";
import type { Tenant } from "../tenant.ts";

/** A part of a card or a post. */
export interface Element {
  tag: string;
  element_id?: string;
  content?: string;
  text?: string | Element;
  [field: string]: unknown;
}

const MARKDOWN_TAGS = ["markdown", "lark_md", "md"];

/** Every object with a `tag`, at any depth. A button's `value` is the app's own data. */
export function elementsOf(value: unknown): Element[] {
  if (typeof value !== "object" || value === null) return [];
  const inner = Object.entries(value).flatMap(([field, child]) => (field === "value" ? [] : elementsOf(child)));
  return "tag" in value ? [value as Element, ...inner] : inner;
}

export function textsOf(elements: Element[]): string[] {
  return elements.map((element) => element.content ?? element.text).filter((text) => typeof text === "string");
}

/** The texts in which the platform reads markup. Plain text and code nodes are shown as they are. */
export function markdownOf(elements: Element[]): string[] {
  return textsOf(elements.filter(({ tag }) => MARKDOWN_TAGS.includes(tag)));
}

export function markdownTokens(elements: Element[]): Token[] {
  const tokens: Token[] = [];
  for (const markdown of markdownOf(elements)) void walkTokens(Lexer.lex(markdown), (token) => void tokens.push(token));
  return tokens;
}

/** Whether a picture is anything but the key of an upload. */
export function hasForeignImage(tenant: Tenant, elements: Element[], tokens: Token[]): boolean {
  return [
    ...tokens.flatMap((token) => (token.type === "image" ? [token.href] : [])),
    ...elements.filter(({ tag }) => tag === "img").map((image) => image.img_key ?? image.image_key),
  ].some((key) => tenant.resources.get(key)?.kind !== "image");
}
