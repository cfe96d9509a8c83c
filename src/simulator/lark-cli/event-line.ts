import { goJson } from "./output.ts";

export interface ReceiveEvent {
  header: { event_id: string; event_type: string; create_time: string };
  event: {
    sender: { sender_id: { open_id: string }; sender_type: string };
    message: Record<"message_id" | "create_time" | "chat_id" | "chat_type" | "message_type" | "content", string> &
      Partial<Record<"root_id" | "parent_id" | "thread_id", string>> & {
        mentions: { key: string; id: { open_id: string }; name: string }[];
      };
  };
}

type PostNode = Record<string, string>;

/** The flat line that `event consume` prints for a message. */
export function eventLine({ header, event: { sender, message } }: ReceiveEvent): string {
  const mentions = message.mentions.map(({ key, id, name }) => ({ key, id: id.open_id, name }));
  const rendered = render(message.message_type, message.content);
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
    content: mentions.reduce((text, { key, name }) => text.replaceAll(key, `@${name}`), rendered),
    mentions: mentions.length > 0 ? mentions : undefined,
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
      return `<file key="${content.file_key}" name=${JSON.stringify(content.file_name)}/>`;
    case "sticker":
      return "[Sticker]";
    case "post": {
      const lines = content.content.map((nodes: PostNode[]) => nodes.map(renderNode).join(""));
      return [content.title, ...lines].join("\n").trim() || "[Rich text message]";
    }
    default:
      return `[${type}]`;
  }
}

function renderNode(node: PostNode): string {
  if (node.tag === "img") return `![Image](${node.image_key})`;
  if (node.tag === "a") return `[${node.text}](${node.href})`;
  if (node.tag === "at") return `@${node.user_name}`;
  return node.text ?? "";
}
