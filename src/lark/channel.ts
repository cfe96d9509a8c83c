import * as z from "zod";
import { CallError, type Channel, type FilePart } from "../core/channel.ts";
import type { Cards } from "./cards/cards.ts";
import { isSameMessage, renderContent } from "./content.ts";
import { larkReader, listRaw } from "./inbound/reader.ts";
import { splitMarkdown } from "./markdown/split.ts";
import type { LarkCall } from "./request.ts";

const MAX_PAGES = 20;

const uploaded = z.object({ image_key: z.string(), file_key: z.string() }).partial();
const sent = z.object({ message_id: z.string() });
const chats = z.object({
  items: z.array(z.object({ chat_id: z.string() })).nullish(),
  has_more: z.boolean().optional(),
  page_token: z.string().optional(),
});

export function larkChannel(call: LarkCall, cards: Cards): Channel {
  return {
    ...larkReader(call),
    split: splitMarkdown,
    preview: (card, view, speed, signal): Promise<void> => cards.preview(card, view, speed, signal),
    settle: (card, view, signal): Promise<void> => cards.settle(card, view, signal),
    makeHandle: (part, signal): Promise<string> =>
      part.kind === "text" ? cards.take(part.view, signal) : upload(call, part, signal),

    async send(to, part, key, signal): Promise<string> {
      const { data } = sent.safeParse(await call({ op: "send", to, key, ...renderContent(part, key) }, signal));
      if (!data) throw new CallError("transient", "the send returned no message id");
      return data.message_id;
    },

    async findSent({ id: chatId, thread }, part, key, since, signal): Promise<string | undefined> {
      // A bot cannot find its direct chat with a person.
      if (chatId.startsWith("ou_")) return undefined;
      const listing = { chatId, threadId: thread?.id, since, newestFirst: thread !== undefined, pageSize: 50 };
      let page: string | undefined;
      for (let pages = 0; pages < MAX_PAGES; pages++) {
        const { items, next } = await listRaw(call, { ...listing, page }, signal);
        const found = items.find((item) => item.fromBot && item.sentAt >= since && isSameMessage(item, part, key));
        if (found || !next || (thread && items.some(({ sentAt }) => sentAt < since))) return found?.id;
        page = next;
      }
      return undefined;
    },

    async react(messageId, emoji, signal): Promise<void> {
      const body = { reaction_type: { emoji_type: emoji } };
      await call({ op: "api", method: "POST", path: `/im/v1/messages/${messageId}/reactions`, body }, signal);
    },

    async listGroups(signal): Promise<string[]> {
      const groups: string[] = [];
      let page: string | undefined;
      do {
        const query = { page_size: "100", ...(page && { page_token: page }) };
        const { items, has_more, page_token } = chats.parse(
          await call({ op: "api", method: "GET", path: "/im/v1/chats", query }, signal),
        );
        groups.push(...(items ?? []).map(({ chat_id }) => chat_id));
        page = has_more ? page_token : undefined;
      } while (page);
      return groups;
    },
  };
}

async function upload(call: LarkCall, { kind, path, name }: FilePart, signal: AbortSignal): Promise<string> {
  const fields: Record<string, string> =
    kind === "image" ? { image_type: "message" } : { file_type: "stream", file_name: name };
  const key = uploaded.safeParse(await call({ op: "upload", kind, file: path, fields }, signal)).data?.[`${kind}_key`];
  if (!key) throw new CallError("content", "the upload returned no key");
  return key;
}
