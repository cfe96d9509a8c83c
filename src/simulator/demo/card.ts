import { isStreaming, readButton } from "../api/content.ts";
import { type Element, elementsOf } from "../api/elements.ts";
import { escapeHtml, linkHtml, markdownHtml, pictureHtml } from "./markdown.ts";

interface Part extends Element {
  elements?: Part[];
  columns?: Part[];
  header?: { title?: Part };
  behaviors?: { default_url?: string }[];
}

interface Card {
  header?: { title?: Part; subtitle?: Part; template?: string };
  body: { elements: Part[] };
}

/** What a part needs to know of the whole card. */
interface Context {
  buttons: Element[];
  /** The part that ends in the streaming cursor. */
  typing?: Part;
}

/** Draws the parts of Card JSON 2.0 that Roost uses. Any other part shows as its tag in brackets. */
export function cardHtml(content: string): string {
  const { header, body }: Card = JSON.parse(content);
  const answer = body.elements.findLast(({ tag, text_size }) => tag === "markdown" && text_size !== "notation");
  const context = {
    buttons: elementsOf(body).filter(({ tag }) => tag === "button"),
    typing: isStreaming(content) ? answer : undefined,
  };
  const titles = header && partsHtml([header.title, header.subtitle], context);
  const head = titles ? html("div", { class: "card-head", "data-colour": header.template }, titles) : "";
  return head + html("div", { class: "stack card-body" }, partsHtml(body.elements, context));
}

function partsHtml(parts: (Part | undefined)[] | undefined, context: Context): string {
  return (parts ?? []).map((part) => (part ? partHtml(part, context) : "")).join("");
}

function partHtml(part: Part, context: Context): string {
  const look = { "data-size": part.text_size, "data-colour": part.text_color };
  switch (part.tag) {
    case "markdown":
    case "lark_md": {
      const kind = part === context.typing ? "markdown typing" : "markdown";
      return html("div", { class: kind, ...look }, markdownHtml(part.content ?? ""));
    }
    case "plain_text":
      return html("div", { class: "typed ink", ...look }, escapeHtml(part.content ?? ""));
    case "div":
      return typeof part.text === "object" ? partHtml(part.text, context) : "";
    case "hr":
      return "<hr>";
    case "img":
      return pictureHtml(String(part.img_key));
    case "button":
      return buttonHtml(part, context);
    case "column_set":
      return html("div", { class: "columns", "data-flow": part.flex_mode }, partsHtml(part.columns, context));
    case "column": {
      const weight = part.width === "weighted" ? (part.weight ?? 1) : undefined;
      const attributes = { class: "stack", "data-weight": weight, "data-align": part.vertical_align };
      return html("div", attributes, partsHtml(part.elements, context));
    }
    case "collapsible_panel": {
      const title = html("summary", {}, partsHtml([part.header?.title], context));
      const inside = html("div", { class: "stack" }, partsHtml(part.elements, context));
      const expanded = part.expanded ? "" : undefined;
      return html("details", { "data-id": part.element_id, "data-expanded": expanded, open: expanded }, title + inside);
    }
    default:
      return html("div", { class: "ink", "data-colour": "grey" }, escapeHtml(`[${part.tag}]`));
  }
}

function buttonHtml(part: Part, { buttons }: Context): string {
  const label = escapeHtml(readButton(part).label);
  const look = { class: "card-button", "data-type": part.type, "data-size": part.size };
  const url = part.behaviors?.find(({ default_url }) => default_url)?.default_url;
  if (url) return linkHtml(url, html("span", look, label));
  const disabled = part.disabled ? "" : undefined;
  return html("button", { ...look, type: "button", "data-position": buttons.indexOf(part), disabled }, label);
}

function html(tag: string, attributes: Record<string, unknown>, inside: string): string {
  const given = Object.entries(attributes).filter(([, value]) => value !== undefined);
  return `<${tag}${given.map(([name, value]) => ` ${name}="${escapeHtml(String(value))}"`).join("")}>${inside}</${tag}>`;
}
