import { z } from "zod";
import { CallError, type Channel } from "../core/channel.ts";
import { renderContent } from "./content.ts";
import { splitMarkdown } from "./markdown/split.ts";
import type { LarkCall } from "./request.ts";

const uploaded = z.object({ image_key: z.string(), file_key: z.string() }).partial();

export function larkChannel(call: LarkCall): Channel {
  return {
    split: splitMarkdown,

    async upload({ kind, path, name }, signal): Promise<string> {
      const fields: Record<string, string> =
        kind === "image" ? { image_type: "message" } : { file_type: "stream", file_name: name };
      const key = uploaded.safeParse(await call({ op: "upload", kind, file: path, fields }, signal)).data?.[
        `${kind}_key`
      ];
      if (!key) throw new CallError("content", "the upload returned no key");
      return key;
    },

    async send(to, part, key, signal): Promise<void> {
      await call({ op: "send", to, key, ...renderContent(part) }, signal);
    },

    fetchPicture(messageId, key, signal): Promise<Buffer> {
      return call({ op: "download", messageId, key }, signal) as Promise<Buffer>;
    },
  };
}
