import * as z from "zod";
import type { Mention, Tenant } from "../tenant.ts";
import { cardRefused, findCardFault, labelOf } from "./card-rules.ts";
import { type Element, elementsOf, hasForeignImage, markdownOf, markdownTokens, textsOf } from "./elements.ts";
import { PlatformError, parseJson } from "./route.ts";

const AUDITED = /[\w.+-]@[\w-]+\.\w|(?<!\d)1[3-9]\d{9}(?!\d)/;

const postBody = z.object({
  title: z.string().optional(),
  content: z.array(z.array(z.looseObject({ tag: z.string() }))),
});

export interface Button {
  label: string;
  /** What a press hands back to the app. A link has none. */
  value: unknown;
}

/** Refuses what the platform would refuse, and returns everyone the message would notify. */
export function checkContent(tenant: Tenant, type: string, content: string): Mention[] {
  if (type === "image" || type === "file") {
    const key = parseJson(z.record(z.string(), z.string()), content, 230001)[`${type}_key`];
    if (tenant.resources.get(key ?? "")?.kind !== type) throw new PlatformError(230001, `invalid ${type} key`);
    return [];
  }

  if (type === "text") parseJson(z.object({ text: z.string().min(1) }), content, 230001);
  else if (type === "post") {
    const nodes = elementsOf(parseJson(z.record(z.string(), postBody), content, 230001));
    if (hasForeignImage(tenant, nodes, markdownTokens(nodes))) throw new PlatformError(230001, "invalid image key");
  } else if (type === "interactive") {
    const fault = findCardFault(tenant, content);
    if (fault) throw cardRefused(fault.inMessage, fault.why);
  } else throw new PlatformError(230001, `invalid msg_type ${type}`);

  audit(tenant, type, content);
  return mentionsIn(type, content);
}

export function audit(tenant: Tenant, type: string, content: string): void {
  if (tenant.audits && AUDITED.test(textOf(type, content)))
    throw new PlatformError(230028, "the message failed the audit: EMAIL_ADDRESS");
}

/** The strict reading: a tag notifies wherever it stands, in code too. Only a card's plain text is inert. */
export function mentionsIn(type: string, content: string): Mention[] {
  const elements = elementsOf(JSON.parse(content));
  const text = type === "interactive" ? markdownOf(elements).join("\n\n") : textOf(type, content);
  const nodes = elements.filter(({ tag }) => tag === "at" || tag === "person").map((node) => JSON.stringify(node));
  return [...(text.match(/<(?:at|person)\b[^>]*>/gi) ?? []), ...nodes].map((tag) => ({ key: tag, id: tag, name: tag }));
}

/** The Markdown or text that a person would see in a text, post or card message. */
export function textOf(type: string, content: string): string {
  const document = JSON.parse(content);
  return type === "text" ? document.text : textsOf(elementsOf(document)).join("\n\n");
}

/** The text of one element of a card, with that of the elements inside it. */
export function elementText(content: string, elementId: string): string | undefined {
  const element = elementsOf(JSON.parse(content)).find(({ element_id }) => element_id === elementId);
  return element && textsOf(elementsOf(element)).join("\n\n");
}

export function buttonsOf(content: string): Button[] {
  return elementsOf(JSON.parse(content))
    .filter(({ tag }) => tag === "button")
    .map(readButton);
}

export function readButton(button: Element): Button {
  const behaviors = (button.behaviors ?? []) as { type: string; value?: unknown }[];
  return { label: labelOf(button), value: behaviors.find(({ type }) => type === "callback")?.value ?? button.value };
}

export function isStreaming(content: string): boolean {
  return JSON.parse(content).config?.streaming_mode === true;
}
