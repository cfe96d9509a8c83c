import * as z from "zod";
import { APP, BOT_ID, MESSAGE_EVENT, newId, OWNER_ID, PRESS_EVENT } from "../ids.ts";
import type { Tenant } from "../tenant.ts";
import { type ApiReply, PlatformError, parseJson, type Route, success } from "./route.ts";

export const appRoutes: Route[] = [
  {
    name: "token",
    method: "POST",
    path: /^\/oauth\/v3\/token$/,
    kind: "public",
    async handle({ tenant, form }): Promise<ApiReply> {
      const fields = await form();
      const token = mintToken(tenant, fields.get("client_id"), fields.get("client_secret"));
      return { json: { code: 0, access_token: token, expires_in: 7200 } };
    },
  },
  {
    name: "token",
    method: "POST",
    path: /^\/open-apis\/auth\/v3\/tenant_access_token\/internal$/,
    kind: "public",
    handle({ tenant, body }): ApiReply {
      const { app_id, app_secret } = parseJson(z.object({ app_id: z.string(), app_secret: z.string() }), body, 10003);
      return { json: { code: 0, msg: "ok", tenant_access_token: mintToken(tenant, app_id, app_secret), expire: 7200 } };
    },
  },
  {
    name: "bot",
    method: "GET",
    path: /^\/open-apis\/bot\/v3\/info$/,
    kind: "counted",
    handle: (): ApiReply => ({
      json: { code: 0, msg: "ok", bot: { open_id: BOT_ID, app_name: APP.name, activate_status: 2 } },
    }),
  },
  {
    name: "application",
    method: "GET",
    path: /^\/open-apis\/application\/v6\/applications\/[^/]+$/,
    kind: "counted",
    handle({ tenant, query }): ApiReply {
      if (!query.has("lang")) throw new PlatformError(99992402, "field validation failed: lang is required");
      return success({
        app: {
          app_id: APP.id,
          creator_id: OWNER_ID,
          owner: { type: 2, owner_id: OWNER_ID },
          scopes: grantedScopes(tenant),
          callback_info: {
            callback_type: "websocket",
            subscribed_callbacks: tenant.subscribesCallbacks ? [PRESS_EVENT] : [],
          },
        },
      });
    },
  },
  {
    name: "versions",
    method: "GET",
    path: /^\/open-apis\/application\/v6\/applications\/[^/]+\/app_versions$/,
    kind: "counted",
    handle: ({ tenant }): ApiReply =>
      success({
        items: [
          {
            status: 1,
            publish_time: "1790000000",
            event_infos: [{ event_type: MESSAGE_EVENT }],
            scopes: grantedScopes(tenant),
          },
        ],
      }),
  },
];

function grantedScopes(tenant: Tenant): object[] {
  return [...tenant.scopes].map((scope) => ({ scope, token_types: ["tenant"] }));
}

function mintToken(tenant: Tenant, id: unknown, secret: unknown): string {
  if (id !== tenant.appId || secret !== APP.secret) throw new PlatformError(10014, "app secret invalid");
  const [current = newId("t-")] = tenant.tokens;
  tenant.tokens.add(current);
  return current;
}
