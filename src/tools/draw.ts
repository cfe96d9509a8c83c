import * as z from "zod";
import { paint } from "../media/painter.ts";
import { savePicture } from "../media/pictures.ts";
import { readRegularFile } from "./disk.ts";
import { asImage, MAX_PICTURE_BYTES } from "./send.ts";
import { defineTool, permittedPath, type Tool } from "./tool.ts";

export const drawTool: Tool = defineTool({
  name: "generate_image",
  description: "Draw a picture, or edit one, and return its path. The user is shown it when you finish.",
  risk: "create",
  schema: z.object({
    prompt: z.string().min(1),
    size: z.string().optional().describe("Such as 1024x1024. Leave out unless the user asks."),
    reference: z.string().optional().describe("Path of a picture to edit"),
  }),
  async run({ prompt, size, reference: referencePath }, context): Promise<string> {
    if (!context.imageModel) throw new Error("No image model is set. The owner can set one with ROOST_IMAGE_MODEL.");
    const reference = referencePath
      ? await readRegularFile(await permittedPath(referencePath, "read", context), MAX_PICTURE_BYTES)
      : undefined;
    const picture = await paint(context.imageModel, { prompt, size, reference }, context.signal);
    const path = await savePicture(context.files.attachments, "drawn", picture);
    context.sender.showInTheEnd(await asImage(path, picture.bytes));
    return path;
  },
});
