import type { PlatformEvent } from "../bus/protocol.ts";
import { cardText } from "./card-text.ts";
import { isAtLeast } from "./invocation.ts";
import { goJson, sortKeys } from "./output.ts";

export type ReceiveEvent = PlatformEvent<{
  sender: { sender_id: { open_id: string }; sender_type: string };
  message: Record<"message_id" | "create_time" | "chat_id" | "chat_type" | "message_type" | "content", string> &
    Partial<Record<"root_id" | "parent_id" | "thread_id", string>> & {
      mentions?: { key: string; id: { open_id: string }; name: string }[];
    };
}>;

export interface Press {
  operator: { open_id: string };
  token: string;
  host: string;
  action: { tag: string; value: unknown };
  context: { open_message_id: string; open_chat_id: string };
}

type PostNode = Record<string, string>;

/** The flat line that `event consume` prints for a message. */
export function eventLine({ header, event: { sender, message } }: ReceiveEvent): string {
  const mentions = (message.mentions ?? []).map(({ key, id, name }) => ({ key, id: id.open_id, name }));
  const named = (key: string): string =>
    mentions.filter((each) => each.key === key).map(({ name }) => `@${name}`)[0] ?? key;
  const content =
    message.message_type === "interactive"
      ? cardText(JSON.parse(message.content).user_dsl, mentions)
      : render(message.message_type, message.content).replace(/@_user_\d+/g, named);
  return goJson({
    type: header.event_type,
    event_id: header.event_id,
    timestamp: header.create_time,
    id: message.message_id,
    message_id: message.message_id,
    create_time: message.create_time,
    chat_id: message.chat_id,
    chat_type: message.chat_type,
    message_type: message.message_type,
    sender_id: sender.sender_id.open_id,
    sender_type: sender.sender_type,
    root_id: message.root_id,
    thread_id: message.thread_id,
    reply_to: message.parent_id,
    content,
    mentions: mentions.length > 0 ? mentions : undefined,
  });
}

export function pressLine({ header, event }: PlatformEvent<Press>, card: string | undefined): string {
  const value = goJson(sortKeys(event.action.value));
  return goJson({
    type: header.event_type,
    event_id: header.event_id,
    timestamp: header.create_time,
    operator_id: event.operator.open_id,
    message_id: event.context.open_message_id,
    chat_id: event.context.open_chat_id,
    host: event.host,
    token: event.token,
    action_tag: event.action.tag,
    action_value: value === "{}" ? undefined : value,
    checked: false,
    card_content: card,
  });
}

function render(type: string, json: string): string {
  const content = JSON.parse(json);
  switch (type) {
    case "text":
      return content.text || json;
    case "image":
      return `[Image: ${content.image_key}]`;
    case "file":
      return fileMarker(content);
    case "audio":
      return marker("audio", { key: content.file_key, duration: seconds(content.duration) });
    case "media": {
      const { file_key: key, file_name, duration, image_key } = content;
      return marker("video", { key, name: file_name || key, duration: seconds(duration), cover_image_key: image_key });
    }
    case "merge_forward":
      return "[Merged forward]";
    case "sticker":
      return "[Sticker]";
    case "post": {
      const lines = content.content.map((nodes: PostNode[]) => nodes.map(renderNode).join(""));
      const files = isAtLeast("1.0.92") ? (content.files ?? []).map(fileMarker) : [];
      return [content.title, ...lines, ...files].join("\n").trim() || "[Rich text message]";
    }
    default:
      return `[${type}]`;
  }
}

function fileMarker({ file_key: key, file_name }: PostNode): string {
  return marker("file", { key, name: file_name || key });
}

function marker(tag: string, attributes: Record<string, string | undefined>): string {
  const given = Object.entries(attributes).filter(([, value]) => value);
  return `<${tag} ${given.map(([name, value]) => `${name}=${JSON.stringify(value)}`).join(" ")}/>`;
}

function seconds(ms: number | undefined): string | undefined {
  return ms ? `${Math.round(ms / 1000)}s` : undefined;
}

function renderNode(node: PostNode): string {
  if (node.tag === "img") return `![Image](${node.image_key})`;
  if (node.tag === "a") return `[${node.text}](${node.href})`;
  if (node.tag === "at") return `@${node.user_name}`;
  return node.text ?? "";
}
