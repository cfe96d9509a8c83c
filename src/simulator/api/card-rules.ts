import * as z from "zod";
import type { Tenant } from "../tenant.ts";
import { type Element, elementsOf, hasForeignImage, markdownTokens, textsOf } from "./elements.ts";
import { PlatformError } from "./route.ts";

const LIMITS = { bytes: 30_000, elements: 200, tables: 3, nesting: 5, label: 100 };
const CONTAINERS = ["column_set", "collapsible_panel", "form", "interactive_container"];
const RETIRED_TAGS = ["note", "action"];

/** The same fault has one code in CardKit, and another inside the 230099 of the message APIs. */
export interface CardFault {
  cardKit: number;
  inMessage: number;
  why: string;
}

const card = z.looseObject({
  schema: z.unknown().optional(),
  config: z.looseObject({ update_multi: z.boolean().optional(), streaming_mode: z.boolean().optional() }).optional(),
  body: z.looseObject({ elements: z.array(z.looseObject({ tag: z.string() })).optional() }).optional(),
});

export function findCardFault(tenant: Tenant, content: string): CardFault | undefined {
  const fault = (cardKit: number, inMessage: number, why: string): CardFault => ({ cardKit, inMessage, why });
  const document = readCard(content);
  if (!document) return fault(200220, 200621, "parse card json err");
  if (document.schema !== "2.0") return fault(300303, 200621, "only schema 2.0 is supported");
  if (!document.body?.elements?.length) return fault(300307, 200621, "the card is empty");
  if (document.config?.update_multi === false) return fault(300302, 200621, "update_multi must be true");
  if (Buffer.byteLength(content) > LIMITS.bytes) return fault(200860, 200860, "card content exceeds the limit");

  const elements = elementsOf(document);
  const ids = elements.flatMap(({ element_id }) => element_id ?? []);
  if (elements.length > LIMITS.elements) return fault(300305, 11310, "element exceeds the limit");
  if (ids.some((id) => !/^[A-Za-z]\w{0,19}$/.test(id))) return fault(200220, 200621, "invalid element_id");
  if (new Set(ids).size < ids.length) return fault(300301, 300301, "duplicate element_id");
  if (elements.some(({ tag }) => RETIRED_TAGS.includes(tag)))
    return fault(200861, 200861, "unsupported tag in schema 2.0");
  if (nesting(document) > LIMITS.nesting) return fault(200220, 200621, "containers are nested too deeply");
  if (elements.some((element) => element.tag === "collapsible_panel" && holdsForm(element)))
    return fault(200220, 200621, "a panel cannot hold a form");
  if (elements.some((element) => element.tag === "button" && [...labelOf(element)].length > LIMITS.label))
    return fault(200220, 200621, "button text exceeds the limit");

  const tokens = markdownTokens(elements);
  const tables =
    tokens.filter(({ type }) => type === "table").length + elements.filter(({ tag }) => tag === "table").length;
  if (tables > LIMITS.tables) return fault(230099, 11310, "card table number over limit");
  if (hasForeignImage(tenant, elements, tokens)) return fault(200570, 200570, "card contains invalid image keys");
  return undefined;
}

export function cardRefused(code: number, why: string): PlatformError {
  return new PlatformError(230099, `Failed to create card content, ext=ErrCode: ${code}; ErrMsg: ${why}`);
}

export function labelOf(button: Element): string {
  return textsOf(elementsOf(button.text)).join("");
}

function readCard(content: string): z.infer<typeof card> | undefined {
  try {
    return card.parse(JSON.parse(content));
  } catch {
    return undefined;
  }
}

function holdsForm(panel: unknown): boolean {
  return elementsOf(panel).some(({ tag }) => tag === "form");
}

function nesting(value: unknown): number {
  if (typeof value !== "object" || value === null) return 0;
  return Number(CONTAINERS.includes((value as Element).tag)) + Math.max(0, ...Object.values(value).map(nesting));
}
