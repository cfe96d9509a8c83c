// The events that only a client with its own connection hears.
import { envelope } from "./api/shapes.ts";
import type { Comment, CommentReply } from "./comments.ts";
import { BOT_ID, COMMENT_EVENT, RECALL_EVENT } from "./ids.ts";
import type { Message } from "./tenant.ts";

export function recallEvent({ id, chatId }: Message, now: number): object {
  const event = { message_id: id, chat_id: chatId, recall_time: String(now), recall_type: "message_owner" };
  return envelope(RECALL_EVENT, String(now), event);
}

export function commentEvent(comment: Comment, reply: CommentReply, now: number): object {
  return envelope(COMMENT_EVENT, String(now), {
    notice_meta: {
      file_type: comment.fileType,
      file_token: comment.token,
      from_user_id: { open_id: reply.userId },
      to_user_id: { open_id: BOT_ID },
      notice_type: reply === comment.replies[0] ? "add_comment" : "add_reply",
    },
    comment_id: comment.id,
    reply_id: reply.id,
    is_mentioned: reply.elements.some(({ person }) => person?.user_id === BOT_ID),
  });
}
