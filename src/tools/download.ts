import { isUtf8 } from "node:buffer";
import { posix } from "node:path";
import { unescape as percentDecode } from "node:querystring";
import contentDisposition from "content-disposition";
import * as z from "zod";
import { decideUrl } from "../core/url-access.ts";
import { download } from "../media/download.ts";
import { saveFile } from "../media/files.ts";
import { defineTool, enforce, type Tool } from "./tool.ts";

const LIMITS = { maxBytes: 30_000_000, timeoutMs: 60_000 };

export const downloadTool: Tool = defineTool({
  name: "feishu_download",
  description: "Download a URL of up to 30 MB, and return the path of the saved file.",
  risk: "create",
  schema: z.object({ url: z.url() }),
  async run(args, context): Promise<string> {
    const { urls, modelOrigins, files, signal } = context;
    const requested = new URL(args.url);
    const check = async (hop: URL): Promise<void> => {
      if (!modelOrigins.includes(hop.origin)) await enforce(decideUrl(hop, requested, urls), context);
    };
    const result = await download(requested, { ...LIMITS, trustedOrigins: modelOrigins, check }, signal);
    const name = percentDecode(suggestedName(result.disposition) ?? posix.basename(result.url.pathname));
    return saveFile(files.attachments, name, result.bytes);
  },
});

/** The standard says Latin-1, but servers send raw or percent-encoded UTF-8. The first is turned into the second. */
function suggestedName(disposition: string = ""): string | undefined {
  const bytes = Buffer.from(disposition, "latin1");
  const header = isUtf8(bytes) ? bytes.toString().replace(/\P{ASCII}+/gu, encodeURIComponent) : disposition;
  try {
    return contentDisposition.parse(header).parameters.filename;
  } catch {
    return undefined;
  }
}
