import * as z from "zod";
import type { Resource } from "../../core/message.ts";
import { attach } from "../../core/resources.ts";
import { nameMention, namePlaceholders, nameTags } from "./mentions.ts";
import { id, type KeyedMention, listOf, optionalId, optionalText } from "./shapes.ts";

export const MARKDOWN_PICTURE = /!\[[^\]\n]{0,200}\]\((img_[\w-]+)\)/g;
const STYLES = { bold: "**", italic: "*", lineThrough: "~~" };

const node = z.object({
  tag: z.string(),
  text: optionalText,
  style: listOf(z.string()),
  href: optionalText,
  user_id: optionalText,
  user_name: optionalText,
  emoji_type: optionalText,
  language: optionalText,
  image_key: optionalId,
  file_key: optionalId,
  file_name: optionalText,
});
type PostNode = z.infer<typeof node>;

const files = listOf(z.object({ file_key: id, file_name: optionalText, is_folder: z.boolean().catch(false) }));
const paragraphs = listOf(listOf(node));
const post = z.object({ title: optionalText, content: paragraphs, content_v2: paragraphs, files });

/** The message that is being read, and the resources found in it so far. */
export interface Reading {
  messageId: string;
  mentions: KeyedMention[];
  resources: Resource[];
}

export function readPost(raw: Record<string, unknown>, reading: Reading): string {
  const { title, content, content_v2, files } = withoutLocale(raw);
  const plainNodes = content.flat();
  // `content_v2` keeps Markdown as typed, where a picture can be imitated. `content` holds the real ones as nodes.
  const isReal = (key: string): boolean =>
    plainNodes.length === 0 ||
    plainNodes.some(({ tag, text, image_key }) => image_key === key || (tag === "md" && text.includes(key)));

  const lines = (content_v2.length > 0 ? content_v2 : content).map((nodes) =>
    nodes.map((one) => readNode(one, reading, isReal)).join(""),
  );
  const isMissed = ({ file_key, image_key }: PostNode): boolean => {
    const own = file_key ?? image_key;
    return own !== undefined && !reading.resources.some(({ key }) => key === own);
  };
  const missed = plainNodes.filter(isMissed).map((one) => readNode(one, reading, isReal));
  const attached = files.map(({ file_key, file_name, is_folder }) =>
    is_folder ? folderMarker(file_name) : add(reading, "file", file_key, file_name),
  );
  return [title, ...lines, ...missed, ...attached].join("\n").trim();
}

export function add({ resources, messageId }: Reading, kind: Resource["kind"], key: string, name?: string): string {
  return attach(resources, { kind, key, messageId, ...(name && { name }) });
}

export function addVideo(reading: Reading, key: string, name: string | undefined, cover: string | undefined): string {
  const video = add(reading, "video", key, name);
  return cover ? `${video} ${add(reading, "picture", cover, "video cover")}` : video;
}

export function folderMarker(name: string): string {
  return `[folder ${JSON.stringify(name)}, which bots cannot open]`;
}

/** People's posts come bare, and bots' posts may be wrapped in `zh_cn` or another language. */
function withoutLocale(raw: Record<string, unknown>): z.infer<typeof post> {
  const bare = post.parse(raw);
  const wrapped = listOf(post)
    .parse(Object.values(raw))
    .find(({ title, content }) => title || content.length > 0);
  return wrapped && !("content" in raw) ? { ...wrapped, files: [...wrapped.files, ...bare.files] } : bare;
}

function readNode(one: PostNode, reading: Reading, isReal: (key: string) => boolean): string {
  switch (one.tag) {
    case "a":
      return one.text && one.href && one.text !== one.href ? `[${one.text}](${one.href})` : one.href || one.text;
    case "at":
      return nameMention(one.user_id, one.user_name, reading.mentions);
    case "img":
      return one.image_key ? add(reading, "picture", one.image_key) : "";
    case "media":
      return one.file_key ? addVideo(reading, one.file_key, one.file_name, one.image_key) : "";
    case "emotion":
      return `:${one.emoji_type}:`;
    case "code_block":
      return `\`\`\`${one.language.toLowerCase()}\n${one.text.replace(/\n$/, "")}\n\`\`\``;
    case "hr":
      return "---";
    case "md":
      return namePlaceholders(nameTags(one.text, reading.mentions), reading.mentions).replace(
        MARKDOWN_PICTURE,
        (typed, key: string) => (isReal(key) ? add(reading, "picture", key) : typed),
      );
    default:
      return Object.entries(STYLES).reduce(
        (text, [style, mark]) => (text.trim() && one.style.includes(style) ? mark + text + mark : text),
        one.text,
      );
  }
}
