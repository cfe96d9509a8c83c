import { APP, BOT_ID, MESSAGE_EVENT, newId, OTHER_BOT, PRESS_EVENT, TENANT_KEY } from "../ids.ts";
import type { Chat, Message } from "../tenant.ts";
import { elementsOf, textsOf } from "./elements.ts";

export const FORWARD_PLACEHOLDER = "Merged and Forwarded Message";

export interface Reading {
  /** Cards as their own JSON, not the lossy form. */
  wholeCards?: boolean;
  /** Given when the caller asked for senders' names. */
  names?: Map<string, string>;
}

/** A message as the HTTP API returns it. */
export function restShape(message: Message, { wholeCards, names }: Reading = {}): object {
  const { senderId, revisions, mentions } = message;
  const isApp = senderId === BOT_ID || message.fromBot;
  const sender = isApp
    ? { id: senderId === BOT_ID ? APP.id : OTHER_BOT.appId, id_type: "app_id", sender_type: "app" }
    : { id: senderId, id_type: "open_id", sender_type: "user" };
  const naming = names && { sender_name: names.get(senderId), open_bot_id: isApp ? senderId : undefined };
  return {
    ...placeOf(message),
    msg_type: message.type,
    update_time: String(revisions.at(-1)?.at),
    deleted: message.recalled ?? false,
    updated: revisions.length > 1,
    sender: { ...sender, tenant_key: TENANT_KEY, ...naming },
    body: { content: restContent(message, wholeCards) },
    mentions:
      mentions.length > 0
        ? mentions.map((each) => ({ ...each, id_type: "open_id", tenant_key: TENANT_KEY }))
        : undefined,
  };
}

export function receiveEvent(message: Message, chat: Chat, now: number): object {
  const { type, content, mentions } = message;
  const isCard = type === "interactive" && !("user_dsl" in JSON.parse(content));
  return envelope(MESSAGE_EVENT, String(now), {
    sender: {
      sender_id: { open_id: message.senderId },
      sender_type: message.fromBot ? "bot" : "user",
      tenant_key: TENANT_KEY,
    },
    message: {
      ...placeOf(message),
      update_time: String(message.createdAt),
      chat_type: chat.type,
      message_type: type,
      content: isCard ? JSON.stringify({ ...lossyCard(content), user_dsl: content }) : content,
      mentions:
        mentions.length > 0
          ? mentions.map(({ key, id, name }) => ({
              key,
              id: { open_id: id },
              mentioned_type: id === BOT_ID ? "bot" : "user",
              name,
              tenant_key: TENANT_KEY,
            }))
          : undefined,
    },
  });
}

/** A callback's time is in microseconds. */
export function pressEvent(message: Message, value: unknown, from: string, now: number): object {
  return envelope(PRESS_EVENT, `${now}000`, {
    operator: { open_id: from, tenant_key: TENANT_KEY },
    token: newId("c-"),
    host: "im_message",
    action: { tag: "button", value },
    context: { open_message_id: message.id, open_chat_id: message.chatId },
  });
}

export function envelope(event_type: string, create_time: string, event: object): object {
  const header = { event_id: newId(""), event_type, create_time, token: "", app_id: APP.id, tenant_key: TENANT_KEY };
  return { schema: "2.0", header, event };
}

function placeOf(message: Message): object {
  return {
    message_id: message.id,
    root_id: message.rootId,
    parent_id: message.parentId,
    thread_id: message.threadId,
    chat_id: message.chatId,
    create_time: String(message.createdAt),
  };
}

/** Two of these are not JSON. */
function restContent({ recalled, type, contentAsSent }: Message, wholeCards: boolean | undefined): string {
  if (recalled) return "This message was recalled";
  if (type === "merge_forward") return FORWARD_PLACEHOLDER;
  return type === "interactive" && !wholeCards ? JSON.stringify(lossyCard(contentAsSent)) : contentAsSent;
}

function lossyCard(content: string): object {
  const { schema, header, elements } = JSON.parse(content);
  const texts = schema === "2.0" ? ["请升级至最新版本客户端，以查看内容"] : textsOf(elementsOf(elements));
  return { title: header?.title?.content ?? null, elements: [texts.map((text) => ({ tag: "text", text }))] };
}
