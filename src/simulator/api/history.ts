import * as z from "zod";
import { TENANT_KEY } from "../ids.ts";
import { GROUP_SCOPE, type Message, type Tenant } from "../tenant.ts";
import { findMessage } from "./messages.ts";
import { type ApiReply, type ApiRequest, PlatformError, parseQuery, type Route, success } from "./route.ts";
import { type Reading, restShape } from "./shapes.ts";

const seconds = z
  .string()
  .regex(/^\d{1,10}$/)
  .transform(Number)
  .optional();
const paging = (largest: number): z.ZodType<{ page_size: number; page_token?: string }> =>
  z.object({ page_size: z.coerce.number().int().min(1).max(largest).default(20), page_token: z.string().optional() });
const listing = z.object({
  container_id_type: z.enum(["chat", "thread"]),
  container_id: z.string(),
  start_time: seconds,
  end_time: seconds,
  sort_type: z.enum(["ByCreateTimeAsc", "ByCreateTimeDesc"]).optional(),
});

export const historyRoutes: Route[] = [
  {
    name: "list",
    method: "GET",
    path: /^\/open-apis\/im\/v1\/messages$/,
    kind: "counted",
    scope: "im:message:readonly",
    handle: list,
  },
  {
    name: "get",
    method: "GET",
    path: /^\/open-apis\/im\/v1\/messages\/([^/]+)$/,
    kind: "counted",
    scope: "im:message:readonly",
    handle: get,
  },
  {
    name: "chats",
    method: "GET",
    path: /^\/open-apis\/im\/v1\/chats$/,
    kind: "counted",
    scope: "im:chat:read",
    handle: groups,
  },
];

function list(request: ApiRequest): ApiReply {
  const { tenant, query } = request;
  const { container_id_type: kind, container_id: id, start_time, end_time, sort_type } = parseQuery(listing, query);
  const { page_size, page_token } = parseQuery(paging(50), query);
  if (!id.startsWith(kind === "chat" ? "oc_" : "omt_")) throw new PlatformError(230001, "invalid container_id");
  if (kind === "thread" && (start_time ?? end_time) !== undefined)
    throw new PlatformError(230001, "a thread takes no time range");
  const timeline = tenant.timeline(id);
  const chatId = kind === "chat" ? id : timeline.first?.chatId;
  if (!chatId) throw new PlatformError(230073, "The thread is invisible to the operator.");
  checkReadable(tenant, chatId);
  const after = page_token ? tenant.messages.get(page_token.replace(`${id}:`, "om_")) : undefined;
  if (page_token && !(after && page_token.startsWith(id))) throw new PlatformError(230001, "invalid page_token");

  // Nothing says that the bounds are inclusive, so both of those seconds are left out. A caller must overlap.
  const { items, hasMore } = timeline.page({
    from: start_time === undefined ? 0 : (start_time + 1) * 1000,
    until: (end_time ?? Number.POSITIVE_INFINITY) * 1000,
    newestFirst: sort_type === "ByCreateTimeDesc",
    size: page_size,
    after,
  });
  return success({
    items: items.map((message) => restShape(message, readingOf(request))),
    has_more: hasMore,
    page_token: hasMore ? items.at(-1)?.id.replace("om_", `${id}:`) : undefined,
  });
}

function get(request: ApiRequest): ApiReply {
  const message = findMessage(request.tenant, request.params[0]);
  checkReadable(request.tenant, message.chatId);
  const reading = readingOf(request);
  if (message.recalled) return success({ items: [{ ...restShape(message, reading), body: undefined }] });
  const flatten = (item: Message, upper?: Message): object[] => [
    { ...restShape(item, reading), upper_message_id: upper?.id },
    ...(item.forwarded ?? []).flatMap((child) => flatten(child, item)),
  ];
  return success({ items: flatten(message) });
}

function groups({ tenant, query }: ApiRequest): ApiReply {
  const { page_size, page_token } = parseQuery(paging(100), query);
  const all = [...tenant.chats.values()].filter(({ type }) => type === "group");
  const start = page_token ? all.findIndex(({ id }) => id === page_token) : 0;
  if (start < 0) throw new PlatformError(232001, "invalid page_token");
  const next = all[start + page_size];
  return success({
    items: all.slice(start, start + page_size).map(({ id, name = "" }) => ({
      chat_id: id,
      name,
      external: false,
      chat_status: "normal",
      tenant_key: TENANT_KEY,
    })),
    has_more: next !== undefined,
    page_token: next?.id ?? "",
  });
}

function checkReadable(tenant: Tenant, chatId: string): void {
  const chat = tenant.chats.get(chatId);
  if (!chat) throw new PlatformError(230002, "Bot/User can NOT be out of the chat.");
  if (chat.type === "group" && !tenant.scopes.has(GROUP_SCOPE))
    throw new PlatformError(230027, `Lack of necessary permissions, ext=need scope: ${GROUP_SCOPE}`);
}

function readingOf({ tenant, query }: ApiRequest): Reading {
  return {
    wholeCards: query.get("card_msg_content_type") === "user_card_content",
    names: query.get("with_sender_name") === "true" ? tenant.names : undefined,
  };
}
