import type { Part } from "../core/channel.ts";
import { oneLine } from "../core/text.ts";
import { neutralise } from "./markdown/escape.ts";

export interface Content {
  type: string;
  /** JSON in a string, as the platform takes it. */
  content: string;
}

export function renderContent(part: Part): Content {
  if (part.kind !== "text") return json(part.kind, { [`${part.kind}_key`]: part.uploadKey });
  const text = neutralise(part.markdown, part.form);
  switch (part.form) {
    case "card":
      return json("interactive", {
        schema: "2.0",
        config: { update_multi: true, summary: { content: preview(part.markdown) } },
        body: { elements: [{ tag: "markdown", content: text }] },
      });
    case "post":
      return json("post", { zh_cn: { content: [[{ tag: "md", text }]] } });
    case "plain":
      return json("text", { text });
  }
}

/** What the chat list and the phone's notification show. */
function preview(markdown: string): string {
  return oneLine(markdown.slice(0, 500).replace(/[<>*`#|]/g, ""), 60);
}

function json(type: string, content: object): Content {
  return { type, content: JSON.stringify(content) };
}
