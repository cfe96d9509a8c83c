import { textOf } from "../api/content.ts";
import { BOT_ID } from "../ids.ts";
import type { Message } from "../tenant.ts";
import type { Bubble } from "./bubble.ts";
import { cardHtml } from "./card.ts";
import { escapeHtml, markdownHtml, pictureHtml } from "./markdown.ts";

export function toBubble(message: Message, fileName: (key: string) => string): Bubble {
  const fromBot = message.senderId === BOT_ID;
  const bubble =
    message.type === "interactive"
      ? `<div class="bubble bot card">${cardHtml(message.content)}</div>`
      : `<div class="bubble ${fromBot ? "bot" : "mine"}">${wordsHtml(message)}${resourcesHtml(message, fileName)}</div>`;
  const reactions = message.reactions.map((name) => `<span class="reaction"><b>${escapeHtml(name)}</b> Roost</span>`);
  return { id: message.id, fromBot, html: bubble + reactions.join("") };
}

function wordsHtml({ senderId, type, content }: Message): string {
  const text = textOf(type, content);
  if (senderId === BOT_ID && type !== "text") return markdownHtml(text);
  return text && `<p class="typed">${escapeHtml(text)}</p>`;
}

function resourcesHtml({ content }: Message, fileName: (key: string) => string): string {
  const resources = [...content.matchAll(/"(image|file)_key":"(\w+)"/g)].map(([, kind, key = ""]) => {
    const name = escapeHtml(fileName(key));
    return kind === "image"
      ? pictureHtml(key)
      : `<a class="file" href="resource/${key}" download="${name}">${name}</a>`;
  });
  return resources.join("");
}
