import { Marked, type Tokens } from "marked";

const KNOWN_TAG = /^<(?:br ?\/?|\/font|font color=['"]?[\w-]+['"]?)>/;

/** Feishu's Markdown has no HTML blocks and few tags. Any other tag is read as text. */
const markdown = new Marked({
  breaks: true,
  tokenizer: {
    html: (): undefined => undefined,
    tag(source): Tokens.Tag | undefined {
      const [raw] = KNOWN_TAG.exec(source) ?? [];
      return raw ? { type: "html", raw, text: raw, inLink: false, inRawBlock: false, block: false } : undefined;
    },
  },
  renderer: {
    html({ text }): string {
      const colour = /color=['"]?([a-z]*)/.exec(text)?.[1];
      if (colour !== undefined) return `<span class="ink" data-colour="${colour}">`;
      return text === "</font>" ? "</span>" : "<br>";
    },
    image: ({ href, text }): string => (/^img_\w+$/.test(href) ? pictureHtml(href) : escapeHtml(text)),
    link({ href, tokens }): string {
      return linkHtml(href, this.parser.parseInline(tokens));
    },
  },
});

export function markdownHtml(text: string): string {
  return markdown.parse(text, { async: false });
}

export function pictureHtml(key: string): string {
  return `<img src="resource/${encodeURIComponent(key)}" alt="Picture">`;
}

export function linkHtml(href: string, innerHtml: string): string {
  return /^https?:/i.test(href)
    ? `<a href="${escapeHtml(href)}" target="_blank" rel="noreferrer">${innerHtml}</a>`
    : innerHtml;
}

export function escapeHtml(text: string): string {
  return text.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);
}
