import * as z from "zod";
import { BOT_ID, newId } from "../ids.ts";
import { type Message, placeReply, type Tenant } from "../tenant.ts";
import { entityToSend } from "./cardkit.ts";
import { checkContent } from "./content.ts";
import { type ApiReply, type ApiRequest, type Pace, PlatformError, parseJson, type Route, success } from "./route.ts";
import { restShape } from "./shapes.ts";

const UUID_WINDOW_MS = 3_600_000;
const PATCH_WINDOW_MS = 14 * 86_400_000;
/** Some of the platform's names. The spelling must be exact. */
const EMOJI = new Set(
  "Typing OnIt Get DONE THUMBSUP OK THANKS THINKING SMILE HEART MUSCLE APPLAUSE LGTM OneSecond Fire CheckMark CrossMark".split(
    " ",
  ),
);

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
    scope: "im:message:send_as_bot",
    pace: (request): Pace => ({ key: receivingChat(request), perSecond: 5 }),
    handle: (request): ApiReply => post(request, () => ({ chatId: receivingChat(request) })),
  },
  {
    name: "reply",
    method: "POST",
    path: /^\/open-apis\/im\/v1\/messages\/([^/]+)\/reply$/,
    kind: "counted",
    scope: "im:message:send_as_bot",
    pace: ({ tenant, params }): Pace => ({ key: findMessage(tenant, params[0]).chatId, perSecond: 5 }),
    handle: (request): ApiReply =>
      post(request, (body) => {
        const parent = findMessage(request.tenant, request.params[0]);
        if (parent.recalled) throw new PlatformError(230011, "The message was withdrawn.");
        return placeReply(parent, body.reply_in_thread ?? false);
      }),
  },
  {
    name: "patch",
    method: "PATCH",
    path: /^\/open-apis\/im\/v1\/messages\/([^/]+)$/,
    kind: "counted",
    scope: "im:message:send_as_bot",
    pace: ({ params: [key = ""] }): Pace => ({ key, perSecond: 5 }),
    handle: patch,
  },
  {
    name: "react",
    method: "POST",
    path: /^\/open-apis\/im\/v1\/messages\/([^/]+)\/reactions$/,
    kind: "counted",
    scope: "im:message.reactions:write_only",
    handle: react,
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
  if (earlier && earlier.expiresAt > tenant.now()) return success(restShape(earlier.message));

  checkSize(body.msg_type, raw);
  const entity = body.msg_type === "interactive" ? entityToSend(tenant, body.content) : undefined;
  const content = entity?.content ?? body.content;
  const mentions = checkContent(tenant, body.msg_type, content);
  const message = tenant.addMessage({ ...place(body), senderId: BOT_ID, type: body.msg_type, content, mentions });
  entity?.showIn(message);
  if (body.uuid) tenant.sentByUuid.set(body.uuid, { message, expiresAt: tenant.now() + UUID_WINDOW_MS });
  return success(restShape(message));
}

function patch({ tenant, params, body }: ApiRequest): ApiReply {
  const { content } = parseJson(z.object({ content: z.string() }), body);
  const message = findMessage(tenant, params[0]);
  if (message.recalled) throw new PlatformError(230011, "The message was withdrawn.");
  if (message.type !== "interactive" || message.senderId !== BOT_ID)
    throw new PlatformError(230001, "This message is NOT a card that this app sent.");
  if (tenant.now() - message.createdAt > PATCH_WINDOW_MS)
    throw new PlatformError(230031, "Message can only be modified within 14 days after sending.");
  checkSize(message.type, body);
  const mentions = checkContent(tenant, message.type, content);
  tenant.cards.get(message.cardId ?? "")?.hide();
  message.contentAsSent = content;
  tenant.revise(message, content, mentions);
  return success({});
}

function react({ tenant, params: [id = ""], body }: ApiRequest): ApiReply {
  const { reaction_type } = parseJson(z.object({ reaction_type: z.object({ emoji_type: z.string() }) }), body);
  const message = tenant.messages.get(id);
  if (!EMOJI.has(reaction_type.emoji_type)) throw new PlatformError(231001, "reaction type is invalid.");
  if (!message || message.recalled) throw new PlatformError(231003, "The message is not found.");
  if (!message.reactions.includes(reaction_type.emoji_type)) {
    message.reactions.push(reaction_type.emoji_type);
    tenant.emit("update", message);
  }
  return success({ reaction_id: newId(""), reaction_type, action_time: String(tenant.now()) });
}

function checkSize(type: string, body: Buffer): void {
  if (body.length > (type === "text" ? 150_000 : 30_000))
    throw new PlatformError(230025, "The length of the message content reaches its limit.");
}
