import { mkdir, mkdtemp, writeFile } from "node:fs/promises";
import { join, posix } from "node:path";
import { unescape as percentDecode } from "node:querystring";
import contentDisposition from "content-disposition";
import { z } from "zod";
import { decideUrl } from "../core/url-access.ts";
import { type Download, download } from "../media/download.ts";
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
    // A folder of its own lets the file keep its name.
    await mkdir(files.attachments, { recursive: true });
    const path = join(await mkdtemp(join(files.attachments, "download-")), fileName(result));
    await writeFile(path, result.bytes);
    return path;
  },
});

function fileName({ url, disposition }: Download): string {
  const name = suggestedName(disposition) ?? percentDecode(posix.basename(url.pathname));
  return (
    name
      .replace(/[^\p{L}\p{N}._ ()-]/gu, "_")
      .slice(-60)
      .replace(/^\.+/, "") || "download"
  );
}

function suggestedName(disposition: string = ""): string | undefined {
  try {
    return contentDisposition.parse(disposition).parameters.filename;
  } catch {
    return undefined;
  }
}
