interface Part {
  tag?: string;
  content?: string;
  text_size?: string;
  url?: string;
  img_key?: string;
  expanded?: boolean;
  disabled?: boolean;
  text?: Part;
  alt?: Part;
  title?: Part;
  subtitle?: Part;
  header?: Part;
  body?: Part;
  fields?: Part[];
  elements?: Part[];
  columns?: Part[];
  actions?: Part[];
  behaviors?: { type: string; default_url?: string }[];
}

/** A card in an event, as lark-cli prints it. Forms, pickers, charts and table elements are not covered. */
export function cardText(json: string | undefined, mentions: { key: string; id: string; name: string }[]): string {
  const { header, body, elements }: Part = JSON.parse(json ?? "{}");
  const attributes = (["title", "subtitle"] as const)
    .map((name) => (header?.[name]?.content ? ` ${name}=${JSON.stringify(header[name].content)}` : ""))
    .join("");
  const text = lines(body?.elements ?? elements).replace(/<at\s[^>]*>[^<]*<\/at>/g, (tag) => {
    const attribute = (name: string): string | undefined => new RegExp(`\\b${name}="?([^\\s">]+)`).exec(tag)?.[1];
    const known = mentions.find(({ key }) => key === attribute("mention_key"));
    if (known) return `@${known.name}(${known.id})`;
    return mentions.length > 0 && attribute("id") ? `@${attribute("id")}` : tag;
  });
  return attributes || text
    ? [`<card${attributes}>`, text, "</card>"].filter(Boolean).join("\n")
    : "[interactive card]";
}

function each(parts: (Part | undefined)[] = []): string[] {
  return parts.map((part) => (part ? render(part) : "")).filter(Boolean);
}

function lines(parts: (Part | undefined)[] | undefined): string {
  return each(parts).join("\n");
}

function render(part: Part): string {
  switch (part.tag) {
    case "hr":
      return "---";
    case "img":
      return `🖼️ ${part.title?.content || part.alt?.content || "Image"}(img_key:${part.img_key})`;
    case "div":
      return (part.text?.text_size === "notation" ? "📝 " : "") + lines([part.text, ...(part.fields ?? [])]);
    case "note":
      return `📝 ${each(part.elements).join(" ")}`;
    case "action":
      return each(part.actions).join(" ");
    case "button": {
      const url = part.url ?? part.behaviors?.find(({ type }) => type === "open_url")?.default_url;
      if (part.disabled) return `[${part.text?.content} ✗]`;
      return `[${part.text?.content}]${url ? `(${url})` : ""}`;
    }
    case "column_set": {
      const columns = each(part.columns);
      return columns.join(columns.every((text) => /^\[.*$/.test(text)) ? " " : "\n\n");
    }
    case "collapsible_panel": {
      const inside = lines(part.elements).split("\n").filter(Boolean);
      const title = `${part.expanded ? "▼" : "▶"} ${part.header?.title?.content || "Details"}`;
      return [title, ...inside.map((line) => `    ${line}`), "▲"].join("\n");
    }
    default:
      return part.content ?? part.text?.content ?? lines(part.elements);
  }
}
