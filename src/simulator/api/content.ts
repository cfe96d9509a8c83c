import { Lexer, type Token, walkTokens } from "marked";
import { z } from "zod";
import type { Mention, Tenant } from "../tenant.ts";
import { PlatformError, parseJson } from "./route.ts";

const MAX_CARD_ELEMENTS = 200;
const MAX_CARD_TABLES = 3;
const AUDITED = /[\w.+-]@[\w-]+\.\w|(?<!\d)1[3-9]\d{9}(?!\d)/;

const postBody = z.object({
  title: z.string().optional(),
  content: z.array(z.array(z.looseObject({ tag: z.string() }))),
});
const card = z.looseObject({ schema: z.literal("2.0"), body: z.object({ elements: z.array(z.unknown()).min(1) }) });

/** Refuses what the platform would refuse, and returns everyone the message would notify. */
export function checkContent(tenant: Tenant, type: string, content: string): Mention[] {
  if (type === "image" || type === "file") {
    const key = parseJson(z.record(z.string(), z.string()), content, 230001)[`${type}_key`];
    if (tenant.resources.get(key ?? "")?.kind !== type) throw new PlatformError(230001, `invalid ${type} key`);
    return [];
  }

  if (type === "text") parseJson(z.object({ text: z.string().min(1) }), content, 230001);
  else if (type === "post") parseJson(z.record(z.string(), postBody), content, 230001);
  else if (type === "interactive") checkCard(tenant, content);
  else throw new PlatformError(230001, `invalid msg_type ${type}`);

  const text = textOf(type, content);
  if (type === "post" && hasForeignImage(tenant, markdownTokens(text)))
    throw new PlatformError(230001, "invalid image key");
  if (tenant.audits && AUDITED.test(text))
    throw new PlatformError(230028, "the message failed the audit: EMAIL_ADDRESS");
  // The strict reading: a tag notifies wherever it stands, in code too.
  return [...text.matchAll(/<(?:at|person)\b[^>]*>/gi)].map(([tag]) => ({ key: tag, id: tag, name: tag }));
}

/** The Markdown or text that a person would see in a text, post or card message. */
export function textOf(type: string, content: string): string {
  const document = JSON.parse(content);
  if (type === "text") return document.text;
  return elementsOf(document)
    .map((element) => element.content ?? element.text)
    .filter((text) => typeof text === "string")
    .join("\n\n");
}

function checkCard(tenant: Tenant, content: string): void {
  const refuse = (code: number, why: string): never => {
    throw new PlatformError(230099, `Failed to create card content, ext=ErrCode: ${code}; ErrMsg: ${why}`);
  };
  const elements = elementsOf(parseJson(card, content, 230099));
  if (elements.length > MAX_CARD_ELEMENTS) refuse(11310, "element exceeds the limit");
  for (const { element_id: id } of elements) {
    if (id !== undefined && !/^[A-Za-z]\w{0,19}$/.test(String(id))) refuse(200621, "invalid element_id");
  }
  const tokens = markdownTokens(textOf("interactive", content));
  if (tokens.filter((token) => token.type === "table").length > MAX_CARD_TABLES)
    refuse(11310, "card table number over limit");
  if (hasForeignImage(tenant, tokens)) refuse(200570, "card contains invalid image keys");
}

function hasForeignImage(tenant: Tenant, tokens: Token[]): boolean {
  return tokens.some((token) => token.type === "image" && !tenant.resources.has(token.href));
}

function markdownTokens(markdown: string): Token[] {
  const tokens: Token[] = [];
  void walkTokens(Lexer.lex(markdown), (token) => void tokens.push(token));
  return tokens;
}

/** Every object with a `tag`, at any depth. */
function elementsOf(value: unknown): Record<string, unknown>[] {
  if (typeof value !== "object" || value === null) return [];
  const inner = Object.values(value).flatMap(elementsOf);
  return "tag" in value ? [value, ...inner] : inner;
}
