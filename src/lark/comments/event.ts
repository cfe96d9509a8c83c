import * as z from "zod";
import type { Incoming } from "../../core/message.ts";
import { id, milliseconds, optionalId } from "../inbound/shapes.ts";
import { chatIdOf, messageIdOf } from "./address.ts";

export const COMMENT_EVENT = "drive.notice.comment_add_v1";

/** These are joined with hyphens into one id. */
const word = z.string().regex(/^\w+$/);
const file = z.object({ file_type: word, file_token: word });
const reply = z.object({
  comment_id: word,
  reply_id: word.optional().catch(undefined),
  is_mentioned: z.boolean().catch(false),
});

const notice = z.object({
  ...file.shape,
  ...reply.shape,
  from_open_id: id,
  to_open_id: optionalId,
  timestamp: milliseconds,
});

/** One line of `event consume`, from a lark-cli that has the event. */
export const commentLine = notice.transform(toIncoming);

/** The event as the platform sends it. */
export const rawComment = z
  .object({
    header: z.object({ create_time: milliseconds }),
    event: reply.extend({
      notice_meta: file.extend({
        from_user_id: z.object({ open_id: id }),
        to_user_id: z.object({ open_id: optionalId }).nullish(),
      }),
    }),
  })
  .transform(({ header, event: { notice_meta: meta, ...rest } }) =>
    toIncoming({
      ...rest,
      ...meta,
      from_open_id: meta.from_user_id.open_id,
      to_open_id: meta.to_user_id?.open_id,
      timestamp: header.create_time,
    }),
  );

/** Others can read a document, so it counts as a group. The event holds no text. */
function toIncoming(found: z.infer<typeof notice>): Incoming {
  const { file_type: type, file_token: token, comment_id: commentId, reply_id: replyId, to_open_id: to } = found;
  return {
    id: messageIdOf({ type, token, commentId, replyId }),
    chatId: chatIdOf({ type, token }),
    chatType: "group",
    threadId: commentId,
    senderId: found.from_open_id,
    fromBot: false,
    sentAt: found.timestamp,
    mentions: found.is_mentioned && to ? [{ id: to, name: to }] : [],
    text: "",
    resources: [],
    isUnread: true,
  };
}
