import { withForwarded } from "../tenant.ts";
import { type ApiReply, PlatformError, type Route, success } from "./route.ts";

const MB = 1_000_000;
const IMAGE_FORMATS = ["jpeg", "png", "webp", "gif", "tiff"];
const FILE_TYPES = ["opus", "mp4", "pdf", "doc", "xls", "ppt", "stream"];

export const resourceRoutes: Route[] = [
  {
    name: "upload-image",
    method: "POST",
    path: /^\/open-apis\/im\/v1\/images$/,
    kind: "counted",
    async handle({ tenant, form }): Promise<ApiReply> {
      const fields = await form();
      if (fields.get("image_type") !== "message") throw new PlatformError(234001, "invalid image_type");
      const bytes = await uploaded(fields.get("image"), 10 * MB);
      const { default: sharp } = await import("sharp");
      const picture = await sharp(bytes)
        .metadata()
        .catch(() => undefined);
      if (!picture || !IMAGE_FORMATS.includes(picture.format))
        throw new PlatformError(234011, "unrecognised image format");
      if (Math.max(picture.width, picture.height) > (picture.format === "gif" ? 2000 : 12_000)) {
        throw new PlatformError(234039, "image resolution exceeds the limit");
      }
      return success({
        image_key: tenant.addResource({ kind: "image", bytes, contentType: `image/${picture.format}` }),
      });
    },
  },
  {
    name: "upload-file",
    method: "POST",
    path: /^\/open-apis\/im\/v1\/files$/,
    kind: "counted",
    async handle({ tenant, form }): Promise<ApiReply> {
      const fields = await form();
      const name = fields.get("file_name");
      if (!FILE_TYPES.includes(String(fields.get("file_type"))) || typeof name !== "string" || name === "") {
        throw new PlatformError(234001, "invalid file_type or file_name");
      }
      const bytes = await uploaded(fields.get("file"), 30 * MB);
      return success({
        file_key: tenant.addResource({ kind: "file", bytes, name, contentType: "application/octet-stream" }),
      });
    },
  },
  {
    name: "download",
    method: "GET",
    path: /^\/open-apis\/im\/v1\/messages\/([^/]+)\/resources\/([^/]+)$/,
    kind: "counted",
    scope: "im:message:readonly",
    handle({ tenant, params: [messageId = "", key = ""], query }): ApiReply {
      // What was forwarded is found only through the outermost message.
      const message = tenant.messages.get(messageId);
      const holder = message && withForwarded(message).find(({ content }) => content.includes(key));
      const resource = tenant.resources.get(key);
      if (!holder || !resource || resource.kind !== query.get("type"))
        throw new PlatformError(234003, "File not in msg.");
      if (message.recalled) throw new PlatformError(230110, "The message has been deleted.");
      if (["interactive", "sticker", "folder"].includes(holder.type))
        throw new PlatformError(234043, "Unsupported message type.");
      if (resource.bytes.length > 100 * MB) throw new PlatformError(234037, "Downloaded file size exceeds limit.");
      return { download: resource };
    },
  },
];

async function uploaded(field: unknown, maxBytes: number): Promise<Buffer> {
  if (!(field instanceof Blob)) throw new PlatformError(234001, "the upload is missing");
  if (field.size === 0) throw new PlatformError(234010, "File's size can't be 0.");
  if (field.size > maxBytes) throw new PlatformError(234006, "The file size exceed the max value.");
  return Buffer.from(await field.arrayBuffer());
}
