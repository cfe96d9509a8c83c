import type { PlatformEvent } from "../bus/protocol.ts";
import { goJson } from "./output.ts";

export type CommentEvent = PlatformEvent<{
  notice_meta: Record<"from_user_id" | "to_user_id", { open_id: string }>;
}>;

/** The flat line that an unreleased lark-cli prints for a comment. */
export function commentLine({ header, event: { notice_meta, ...reply } }: CommentEvent): string {
  const { from_user_id, to_user_id, ...file } = notice_meta;
  return goJson({
    type: header.event_type,
    event_id: header.event_id,
    timestamp: header.create_time,
    ...file,
    ...reply,
    from_open_id: from_user_id.open_id,
    to_open_id: to_user_id.open_id,
  });
}
