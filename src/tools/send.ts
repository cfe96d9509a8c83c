import { basename, parse } from "node:path";
import * as z from "zod";
import { decideTarget } from "../core/access.ts";
import { holdsSecret, isMaskable, type Mask } from "../core/secrets.ts";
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
    context.sender.sendText(args.text, await permittedTarget(args.target, context, args.text)),
});

const sendImage = defineTool({
  name: "feishu_send_image",
  description: "Send a picture file, shown as a picture.",
  risk: "send",
  schema: z.object({ path: z.string().min(1), target }),
  async run(args, context): Promise<string> {
    const path = await permittedPath(args.path, "read", context);
    const picture = await asImage(path, await readRegularFile(path, MAX_PICTURE_BYTES));
    return context.sender.sendFile(picture, await permittedTarget(args.target, context, path));
  },
});

const sendFile = defineTool({
  name: "feishu_send_file",
  description: "Send a file of up to 30 MB.",
  risk: "send",
  schema: z.object({ path: z.string().min(1), target }),
  async run(args, context): Promise<string> {
    const path = await permittedPath(args.path, "read", context);
    const file = await asFile(path, context.mask);
    const to = await permittedTarget(args.target, context, path);
    return context.sender.sendFile({ ...file, name: basename(args.path) }, to);
  },
});

export const sendTools: Tool[] = [sendText, sendImage, sendFile];

export async function asFile(path: string, mask: Mask): Promise<Attachment> {
  const bytes = await readRegularFile(path, MAX_FILE_BYTES);
  if (bytes.length === 0) throw new Error("Feishu does not accept an empty file");
  if (!isMaskable(bytes) && holdsSecret(bytes, mask))
    throw new Error("Refused: the file holds a secret, and is not text in which that could be masked.");
  return { kind: "file", name: basename(path), bytes };
}

export async function asImage(path: string, original: Buffer): Promise<Attachment> {
  const { bytes, format } = await fitForFeishu(original);
  return { kind: "image", name: `${parse(path).name}.${format}`, bytes };
}

async function permittedTarget(
  id: string | undefined,
  context: ToolContext,
  content: string,
): Promise<string | undefined> {
  if (id) await enforce(decideTarget(id, context.targets, context.files.access), context, content);
  return id || undefined;
}
