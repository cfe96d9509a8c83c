import { APP, newId, OWNER_ID } from "../ids.ts";
import type { Tenant } from "../tenant.ts";
import { type ApiReply, PlatformError, type Route, success } from "./route.ts";

const GRANTED = 1;
const PAGE = "https://open.feishu.cn/page/launcher?user_code=";

/** A page that a person opens from a QR code, and that a program polls for. */
interface Consent {
  url: string;
  state: "authorization_pending" | "access_denied" | "expired_token" | "agreed";
  /** What a login asked for. */
  scope?: string;
}

/** Creating the app from a QR code, a user's login, and the list of granted scopes. */
export class Accounts {
  /** By device code. */
  readonly #consents = new Map<string, Consent>();
  brand: "feishu" | "lark" = "feishu";
  pollSeconds = 1;

  readonly routes: Route[] = [
    oauth("registration", /^\/oauth\/v1\/app\/registration$/, (fields, { appId }) => {
      if (fields.action === "poll") {
        const user_info = { open_id: OWNER_ID, tenant_brand: this.brand };
        return this.#poll(fields, () => ({ client_id: appId, client_secret: APP.secret, user_info }));
      }
      const isKnown =
        fields.action === "begin" && fields.archetype === "PersonalAgent" && fields.auth_method === "client_secret";
      return isKnown ? this.#begin() : refusal("invalid_request");
    }),
    oauth("login", /^\/oauth\/v1\/device_authorization$/, ({ scope }) => this.#begin(scope)),
    oauth("login-token", /^\/open-apis\/authen\/v2\/oauth\/token$/, (fields, { tokens }) =>
      this.#poll(fields, ({ scope }) => {
        const access_token = newId("u-");
        tokens.add(access_token);
        return { access_token, refresh_token: newId("ur-"), expires_in: 7200, scope };
      }),
    ),
    {
      name: "user",
      method: "GET",
      path: /^\/open-apis\/authen\/v1\/user_info$/,
      kind: "free",
      handle: ({ tenant }): ApiReply => success({ open_id: OWNER_ID, name: tenant.names.get(OWNER_ID) ?? "Owner" }),
    },
    {
      name: "scopes",
      method: "GET",
      path: /^\/open-apis\/application\/v6\/scopes$/,
      kind: "counted",
      handle: ({ tenant }): ApiReply =>
        success({
          scopes: [...tenant.scopes].map((scope_name) => ({ scope_name, grant_status: GRANTED, scope_type: "tenant" })),
        }),
    },
  ];

  /** The owner opens the address that a program showed. It can be used once. */
  scan(url: string, outcome: Consent["state"] = "agreed"): void {
    const consent = [...this.#consents.values()].find((known) => url.startsWith(known.url));
    if (consent?.state !== "authorization_pending") throw new PlatformError(404, `nothing is waiting at ${url}`);
    consent.state = outcome;
  }

  #begin(scope?: string): ApiReply {
    const [device_code, user_code] = [newId(""), newId("").slice(0, 8).toUpperCase()];
    const url = PAGE + user_code;
    this.#consents.set(device_code, { url, state: "authorization_pending", scope });
    return {
      json: { device_code, user_code, verification_uri_complete: url, interval: this.pollSeconds, expires_in: 600 },
    };
  }

  /** The result is handed over once. */
  #poll({ device_code = "" }: Record<string, string>, result: (consent: Consent) => object): ApiReply {
    const consent = this.#consents.get(device_code);
    if (consent?.state !== "agreed") return refusal(consent?.state ?? "invalid_grant");
    this.#consents.delete(device_code);
    return { json: result(consent) };
  }
}

function oauth(
  name: string,
  path: RegExp,
  answer: (fields: Record<string, string>, tenant: Tenant) => ApiReply,
): Route {
  return {
    name,
    method: "POST",
    path,
    kind: "public",
    handle: async ({ form, tenant }): Promise<ApiReply> =>
      answer(Object.fromEntries([...(await form())].map(([key, value]) => [key, String(value)])), tenant),
  };
}

function refusal(error: string): ApiReply {
  return { status: 400, json: { error } };
}
