import type { Part } from "../core/channel.ts";
import { paragraphs } from "../core/markdown.ts";
import { readHandle, textIdFor } from "./cards/entity.ts";
import { renderCard } from "./cards/render.ts";
import { neutralise } from "./markdown/escape.ts";

const MARK_LENGTH = 200;

export interface Content {
  type: string;
  /** JSON in a string, as the platform takes it. */
  content: string;
}

export function renderContent(part: Part, key: string): Content {
  if (part.kind !== "text") return json(part.kind, { [`${part.kind}_key`]: part.handle });
  const text = (): string =>
    neutralise(paragraphs(part.view.title, part.view.markdown), part.form === "post" ? "post" : "plain");
  switch (part.form) {
    case "live":
      return json("interactive", { type: "card", data: { card_id: readHandle(part.handle ?? "").cardId } });
    case "card":
      return { type: "interactive", content: renderCard(part.view, textIdFor(key)) };
    case "post":
      return json("post", { zh_cn: { content: [[{ tag: "md", text: text() }]] } });
    case "plain":
      return json("text", { text: text() });
  }
}

/** Whether a message from the chat's history is this part, in its present form or a richer one. */
export function isSameMessage(listed: Content, part: Part, key: string): boolean {
  if (part.kind !== "text") return part.handle !== undefined && listed.content.includes(part.handle);
  const marks = [textIdFor(key), ...(part.handle ? Object.values(readHandle(part.handle)) : [])];
  if (listed.type === "interactive") return marks.some((mark) => listed.content.includes(mark));
  // The platform takes a post's Markdown apart, so only the letters are compared.
  const texts = [...listed.content.matchAll(/"text":\s*("(?:[^"\\]|\\.)*")/g)].map(([, text = '""']) =>
    JSON.parse(text),
  );
  return texts.length > 0 && letters(texts.join("")) === letters(paragraphs(part.view.title, part.view.markdown));
}

function letters(text: string): string {
  return text.replace(/[^\p{L}\p{N}]/gu, "").slice(0, MARK_LENGTH);
}

function json(type: string, content: object): Content {
  return { type, content: JSON.stringify(content) };
}
