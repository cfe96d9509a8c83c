import type { KeyedMention } from "./shapes.ts";

const PLACEHOLDER = /@_(?:user_\d+|all\b)/g;
const AT_TAG = /<at ([^<>]{1,300})>([^<]{0,200})<\/at>/g;
const AT_TARGET = /\b(?:user_id|id|ids|email)=["']?([^"'\s]*)/;

/** Writes placeholders as `@Name`, in one pass, so that no name is taken for a placeholder. */
export function namePlaceholders(text: string, mentions: KeyedMention[]): string {
  return text.replace(PLACEHOLDER, (found) => {
    if (found === "@_all") return "@all";
    // Digits typed straight after a mention run into its placeholder.
    const [mention] = mentions
      .filter(({ key }) => key && found.startsWith(key))
      .sort((a, b) => b.key.length - a.key.length);
    return mention ? `@${mention.name || mention.id}${found.slice(mention.key.length)}` : found;
  });
}

/** Writes the `<at>` tags of Markdown as `@Name`. */
export function nameTags(text: string, mentions: KeyedMention[]): string {
  return text.replace(AT_TAG, (_tag, attributes: string, name: string) =>
    nameMention(AT_TARGET.exec(attributes)?.[1] ?? "", name, mentions),
  );
}

/** `target` is a placeholder, an id or `all`. */
export function nameMention(target: string, name: string, mentions: KeyedMention[]): string {
  if (target === "all" || target === "@_all") return "@all";
  const mention = mentions.find(({ key, id }) => target && (key === target || id === target));
  return `@${mention?.name || name || target}`;
}
