import * as z from "zod";
import { head } from "../core/text.ts";
import { decideUrl } from "../core/url-access.ts";
import { download } from "../media/download.ts";
import { defineTool, enforce, type Tool, type ToolContext } from "./tool.ts";

const LIMITS = { maxBytes: 5_000_000, timeoutMs: 30_000 };
const PAGE_LENGTH = 16_000;
const CHUNK_LENGTH = 32_000;
const HTML_START = /^\s*(<\?xml[^>]*>\s*)?<(!doctype html|!--|(html|head|body|meta|title|script|div|p|h1)[\s>])/i;
const NOT_CONTENT = ["nav", "svg", "iframe", "select", "button"];

/** The page that each turn read last, so that reading on does not fetch it again. */
const lastRead = new WeakMap<ToolContext, { url: string; text: string }>();

export const webFetchTool: Tool = defineTool({
  name: "web_fetch",
  description:
    "Read a public web page as Markdown, or a text or JSON address as it is. Scripts are not run. " +
    "For a Feishu link use lark; for a PDF or another file, feishu_download.",
  risk: "read",
  schema: z.object({
    url: z.url(),
    offset: z.coerce.number<number>().int().min(0).default(0).describe("Where to go on in a long page"),
  }),
  async run({ url, offset }, context): Promise<string> {
    const last = lastRead.get(context);
    const text = offset > 0 && last?.url === url ? last.text : context.mask(await fetchText(new URL(url), context));
    lastRead.set(context, { url, text });
    if (text === "") return "The page has no text. It may need scripts to show any.";
    if (offset >= text.length) throw new Error(`the page has only ${text.length} characters`);
    const page = head(text.slice(offset), PAGE_LENGTH);
    const next = offset + page.length;
    return next < text.length ? `${page}\n[${text.length} characters in all. The next offset is ${next}.]` : page;
  },
});

async function fetchText(requested: URL, context: ToolContext): Promise<string> {
  const { urls, modelOrigins, signal } = context;
  const check = (hop: URL): Promise<void> => enforce(decideUrl(hop, requested, urls), context);
  const fetched = await download(requested, { ...LIMITS, trustedOrigins: modelOrigins, check }, signal);
  const { decodeBuffer } = await import("encoding-sniffer");
  const text = decodeBuffer(fetched.bytes, { transportLayerEncodingLabel: fetched.charset, defaultEncoding: "utf-8" });
  if (text.includes("\0") || text.startsWith("%PDF-")) throw new Error("this is not text; use feishu_download");
  return (HTML_START.test(text) ? await toMarkdown(text, fetched.url, signal) : text).trim();
}

/** Converts a piece at a time, so that a large page holds up no other conversation. */
async function toMarkdown(html: string, url: URL, signal: AbortSignal): Promise<string> {
  const { streamHtmlToMarkdown } = await import("@mdream/js");
  let position = 0;
  const pieces = new ReadableStream<string>({
    async pull(controller): Promise<void> {
      await new Promise(setImmediate);
      signal.throwIfAborted();
      const piece = head(html.slice(position), CHUNK_LENGTH);
      position += piece.length;
      if (piece) controller.enqueue(piece);
      else controller.close();
    },
  });
  const options = { origin: url.href, plugins: { filter: { exclude: NOT_CONTENT } } };
  let markdown = "";
  for await (const part of streamHtmlToMarkdown(pieces, options)) {
    markdown += part;
    // Deep nesting multiplies the length.
    if (markdown.length > LIMITS.maxBytes) throw new Error("the page is too long to read as Markdown");
  }
  // A picture held in its own address is pages of noise.
  return markdown.replace(/\]\(data:[^)\]]*\)/g, "]()");
}
