import * as z from "zod";
import { CallError, type Listing, type Reader } from "../../core/channel.ts";
import type { Posted } from "../../core/message.ts";
import type { LarkCall } from "../request.ts";
import { readForward } from "./forward.ts";
import { type Item, isFromBot, item, readItem } from "./item.ts";
import { listOf, optionalText } from "./shapes.ts";

const MESSAGES = "/im/v1/messages";
/** Without the first, a card comes as a stub that says to upgrade the client. */
const IN_FULL = { card_msg_content_type: "user_card_content", with_sender_name: "true" };

const page = z.object({ items: listOf(item), has_more: z.boolean().catch(false), page_token: optionalText });

export interface RawMessage {
  id: string;
  type: string;
  /** JSON in a string, as the platform keeps it. */
  content: string;
  fromBot: boolean;
  sentAt: number;
}

export function larkReader(call: LarkCall): Reader {
  return {
    async getMessage(id, signal): Promise<Posted> {
      const { items } = await get(call, `${MESSAGES}/${encodeURIComponent(id)}`, {}, signal);
      const found = items.find(({ message_id }) => message_id === id);
      if (!found || found.deleted) throw new CallError("parent-gone", "the message was recalled, or is not there");
      return { ...readItem(found), ...(found.msg_type === "merge_forward" && readForward(id, items)) };
    },

    async listMessages(listing, signal): Promise<{ messages: Posted[]; next?: string }> {
      const { items, next } = await list(call, listing, signal);
      return { messages: items.map((found) => readItem({ ...found, chat_id: listing.chatId })), next };
    },

    download({ kind, key, messageId }, signal): Promise<Buffer> {
      const type = kind === "picture" ? "image" : "file";
      return call({ op: "download", messageId, key, type }, signal) as Promise<Buffer>;
    },
  };
}

/** One page of messages with their content unread, for comparing with what was sent. */
export async function listRaw(
  call: LarkCall,
  listing: Listing,
  signal: AbortSignal,
): Promise<{ items: RawMessage[]; next?: string }> {
  const { items, next } = await list(call, listing, signal);
  const raw = (found: Item): RawMessage => ({
    id: found.message_id,
    type: found.msg_type,
    content: found.body.content,
    fromBot: isFromBot(found),
    sentAt: found.create_time,
  });
  return { items: items.map(raw), next };
}

async function list(call: LarkCall, listing: Listing, signal: AbortSignal): Promise<{ items: Item[]; next?: string }> {
  const { chatId, threadId, since, newestFirst, pageSize } = listing;
  const query = {
    container_id_type: threadId ? "thread" : "chat",
    container_id: threadId ?? chatId,
    sort_type: newestFirst ? "ByCreateTimeDesc" : "ByCreateTimeAsc",
    page_size: String(pageSize),
    // Feishu does not say whether the second that is named counts.
    ...(!threadId && since !== undefined && { start_time: String(Math.max(0, Math.floor(since / 1000) - 1)) }),
    ...(listing.page && { page_token: listing.page }),
  };
  const { items, has_more, page_token } = await get(call, MESSAGES, query, signal);
  return {
    // "Ann joined the group" is nobody's message.
    items: items.filter(({ deleted, msg_type }) => !deleted && msg_type !== "system"),
    next: (has_more && page_token) || undefined,
  };
}

async function get(
  call: LarkCall,
  path: string,
  query: Record<string, string>,
  signal: AbortSignal,
): Promise<z.infer<typeof page>> {
  const reply = page.safeParse(await call({ op: "api", method: "GET", path, query: { ...query, ...IN_FULL } }, signal));
  if (!reply.success) throw new CallError("transient", "the platform's answer held no messages");
  return reply.data;
}
