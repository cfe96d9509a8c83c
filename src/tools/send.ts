import { basename, parse } from "node:path";
import { z } from "zod";
import { decideTarget } from "../core/access.ts";
import { fitForFeishu } from "../media/pictures.ts";
import { readRegularFile } from "./disk.ts";
import { type Attachment, defineTool, enforce, permittedPath, type Tool, type ToolContext } from "./tool.ts";

const MAX_FILE_BYTES = 30_000_000;
export const MAX_PICTURE_BYTES = 100_000_000;

const target = z
  .string()
  .regex(/^(o[uc]_\w+)?$/, "must be an id that starts with ou_ or oc_")
  .optional()
  .describe("A person (ou_…) or a chat (oc_…). Leave out for this conversation.");

const sendText = defineTool({
  name: "feishu_send",
  description: "Send a Markdown message now. Not needed for your final answer.",
  risk: "send",
  schema: z.object({ text: z.string().trim().min(1), target }),
  run: async (args, context): Promise<string> =>
    context.sender.sendText(args.text, permittedTarget(args.target, context)),
});

const sendImage = defineTool({
  name: "feishu_send_image",
  description: "Send a picture file, shown as a picture.",
  risk: "send",
  schema: z.object({ path: z.string().min(1), target }),
  async run(args, context): Promise<string> {
    const to = permittedTarget(args.target, context);
    const path = permittedPath(args.path, "read", context);
    return context.sender.sendFile(await asImage(path, await readRegularFile(path, MAX_PICTURE_BYTES)), to);
  },
});

const sendFile = defineTool({
  name: "feishu_send_file",
  description: "Send a file of up to 30 MB.",
  risk: "send",
  schema: z.object({ path: z.string().min(1), target }),
  async run(args, context): Promise<string> {
    const to = permittedTarget(args.target, context);
    const bytes = await readRegularFile(permittedPath(args.path, "read", context), MAX_FILE_BYTES);
    if (bytes.length === 0) throw new Error("Feishu does not accept an empty file");
    return context.sender.sendFile({ kind: "file", name: basename(args.path), bytes }, to);
  },
});

export const sendTools: Tool[] = [sendText, sendImage, sendFile];

export async function asImage(path: string, original: Buffer): Promise<Attachment> {
  const { bytes, format } = await fitForFeishu(original);
  return { kind: "image", name: `${parse(path).name}.${format}`, bytes };
}

function permittedTarget(id: string | undefined, { targets, files }: ToolContext): string | undefined {
  if (id) enforce(decideTarget(id, targets, files.access));
  return id || undefined;
}
