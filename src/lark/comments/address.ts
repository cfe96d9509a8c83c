// A document stands where a chat would, a comment for a thread of it, and each reply for a message.
import { DOCUMENT_PREFIX } from "../../core/message.ts";

export interface DocumentAddress {
  /** `docx`, `sheet` and so on. */
  type: string;
  token: string;
}

export interface ThreadAddress extends DocumentAddress {
  commentId: string;
}

export interface ReplyAddress extends ThreadAddress {
  /** Without it, the reply that opens the thread. */
  replyId?: string;
}

export function chatIdOf({ type, token }: DocumentAddress): string {
  return `${DOCUMENT_PREFIX}${type}-${token}`;
}

export function messageIdOf(address: ReplyAddress): string {
  return [chatIdOf(address), address.commentId, address.replyId ?? ""].join("-");
}

/** Takes a message's id, or a chat's with the id of a thread. */
export function addressOf(id: string, threadId: string = ""): ReplyAddress {
  const [type = "", token = "", commentId = threadId, replyId] = id.slice(DOCUMENT_PREFIX.length).split("-");
  return { type, token, commentId, replyId: replyId || undefined };
}
