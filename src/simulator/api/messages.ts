import { z } from "zod";
import { APP, BOT_ID, TENANT_KEY } from "../ids.ts";
import { type Message, placeReply, type Tenant } from "../tenant.ts";
import { checkContent } from "./content.ts";
import { type ApiReply, type ApiRequest, PlatformError, parseJson, type Route, success } from "./route.ts";

const UUID_WINDOW_MS = 3_600_000;

const outgoing = z.object({
  receive_id: z.string().optional(),
  msg_type: z.string(),
  content: z.string(),
  uuid: z.string().max(50).optional(),
  reply_in_thread: z.boolean().optional(),
});
type Outgoing = z.infer<typeof outgoing>;

export const messageRoutes: Route[] = [
  {
    name: "send",
    method: "POST",
    path: /^\/open-apis\/im\/v1\/messages$/,
    kind: "counted",
    chatOf: receivingChat,
    handle: (request): ApiReply => post(request, () => ({ chatId: receivingChat(request) })),
  },
  {
    name: "reply",
    method: "POST",
    path: /^\/open-apis\/im\/v1\/messages\/([^/]+)\/reply$/,
    kind: "counted",
    chatOf: ({ tenant, params }): string => findMessage(tenant, params[0]).chatId,
    handle: (request): ApiReply =>
      post(request, (body) => {
        const parent = findMessage(request.tenant, request.params[0]);
        if (parent.recalled) throw new PlatformError(230011, "The message was withdrawn.");
        return placeReply(parent, body.reply_in_thread ?? false);
      }),
  },
];

export function findMessage(tenant: Tenant, id: string | undefined): Message {
  const message = tenant.messages.get(id ?? "");
  if (!message) throw new PlatformError(99992354, "unknown message id");
  return message;
}

function receivingChat({ tenant, query, body }: ApiRequest): string {
  const id = parseJson(outgoing, body).receive_id ?? "";
  const type = query.get("receive_id_type");
  if (type === "open_id" && id.startsWith("ou_")) return tenant.directChat(id).id;
  if (type !== "chat_id" || !id.startsWith("oc_")) throw new PlatformError(230034, "invalid receive_id");
  if (!tenant.chats.has(id)) throw new PlatformError(230002, "Bot/User can NOT be out of the chat.");
  return id;
}

function post({ tenant, body: raw }: ApiRequest, place: (body: Outgoing) => Pick<Message, "chatId">): ApiReply {
  const body = parseJson(outgoing, raw);
  const earlier = tenant.sentByUuid.get(body.uuid ?? "");
  if (earlier && earlier.expiresAt > Date.now()) return success(restShape(earlier.message));

  if (raw.length > (body.msg_type === "text" ? 150_000 : 30_000)) {
    throw new PlatformError(230025, "The length of the message content reaches its limit.");
  }
  const mentions = checkContent(tenant, body.msg_type, body.content);
  const message = tenant.addMessage({
    ...place(body),
    senderId: BOT_ID,
    type: body.msg_type,
    content: body.content,
    mentions,
  });
  if (body.uuid) tenant.sentByUuid.set(body.uuid, { message, expiresAt: Date.now() + UUID_WINDOW_MS });
  return success(restShape(message));
}

function restShape(message: Message): object {
  const sender =
    message.senderId === BOT_ID
      ? { id: APP.id, id_type: "app_id", sender_type: "app" }
      : { id: message.senderId, id_type: "open_id", sender_type: "user" };
  return {
    message_id: message.id,
    root_id: message.rootId,
    parent_id: message.parentId,
    thread_id: message.threadId,
    msg_type: message.type,
    create_time: String(message.createdAt),
    update_time: String(message.createdAt),
    deleted: message.recalled ?? false,
    updated: false,
    chat_id: message.chatId,
    sender: { ...sender, tenant_key: TENANT_KEY },
    body: { content: message.content },
  };
}
