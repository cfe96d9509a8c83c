import { Marked } from "marked";
import { textOf } from "../api/content.ts";
import { BOT_ID } from "../ids.ts";
import type { Message } from "../tenant.ts";
import type { Bubble } from "./bubble.ts";

const markdown = new Marked({
  breaks: true,
  renderer: {
    html: ({ text }): string => (/^<br ?\/?>$/.test(text) ? text : escapeHtml(text)),
    image: ({ text }): string => escapeHtml(text),
    link({ href, tokens }): string {
      const label = this.parser.parseInline(tokens);
      return /^https?:/i.test(href)
        ? `<a href="${escapeHtml(href)}" target="_blank" rel="noreferrer">${label}</a>`
        : label;
    },
  },
});

export function toBubble({ senderId, type, content }: Message, fileName: (key: string) => string): Bubble {
  const fromBot = senderId === BOT_ID;
  const text = textOf(type, content);
  const words =
    fromBot && type !== "text"
      ? markdown.parse(text, { async: false })
      : text && `<p class="typed">${escapeHtml(text)}</p>`;
  const resources = [...content.matchAll(/"(image|file)_key":"(\w+)"/g)].map(([, kind, key = ""]) => {
    const name = escapeHtml(fileName(key));
    return kind === "image"
      ? `<img src="resource/${key}" alt="Picture">`
      : `<a class="file" href="resource/${key}" download="${name}">${name}</a>`;
  });
  return { fromBot, html: words + resources.join("") };
}

function escapeHtml(text: string): string {
  return text.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);
}
