import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { messageOf, SetupError } from "../core/errors.ts";
import { oneLine } from "../core/text.ts";
import { request } from "../net/http.ts";

export type Brand = "feishu" | "lark";

export const ACCOUNT_HOSTS: Record<Brand, string> = {
  feishu: "https://accounts.feishu.cn",
  lark: "https://accounts.larksuite.com",
};
const SLOWER_SECONDS = 5;
const TIMEOUT_MS = 20_000;
const ENDINGS: Record<string, string> = {
  access_denied: "The app was not created, as the request was declined.",
  expired_token: "The QR code has expired.",
};

const begun = z.object({
  device_code: z.string(),
  verification_uri_complete: z.url(),
  interval: z.number().default(5),
  expire_in: z.number().optional(),
  expires_in: z.number().default(600),
});
const polled = z
  .object({
    error: z.string(),
    error_description: z.string(),
    client_id: z.string(),
    client_secret: z.string(),
    user_info: z.object({ open_id: z.string(), tenant_brand: z.string() }).partial(),
  })
  .partial();

export interface NewApp {
  id: string;
  secret: string;
  brand: Brand;
  /** Whoever scanned the code. */
  ownerId?: string;
}

/** Has a person create an app by opening the address that `show` is given. Lark's users begin on Feishu's host too. */
export async function registerApp(
  show: (url: string) => void,
  hosts: Record<Brand, string>,
  wait: (ms: number) => Promise<unknown> = sleep,
): Promise<NewApp> {
  const start = await begin(hosts.feishu);
  show(start.verification_uri_complete);
  const deadline = Date.now() + (start.expire_in ?? start.expires_in) * 1000;
  let brand: Brand = "feishu";
  let seconds = start.interval;
  while (Date.now() < deadline) {
    await wait(seconds * 1000);
    // A poll that the network loses must not cost the person the app that they have just created.
    const reply = await post(hosts[brand], { action: "poll", device_code: start.device_code }).catch(() => undefined);
    const {
      error,
      error_description,
      client_id: id,
      client_secret: secret,
      user_info,
    } = polled.safeParse(reply).data ?? {};
    const hasMoved: boolean = brand !== "lark" && user_info?.tenant_brand === "lark";
    if (hasMoved) brand = "lark";
    if (id && secret) return { id, secret, brand, ownerId: user_info?.open_id };
    if (error === "slow_down") seconds += SLOWER_SECONDS;
    else if (error && error !== "authorization_pending" && !hasMoved)
      throw new SetupError(ENDINGS[error] ?? `The app was not created: ${oneLine(error_description ?? error)}`);
  }
  throw new SetupError(ENDINGS.expired_token);
}

async function begin(host: string): Promise<z.infer<typeof begun>> {
  const fields = {
    archetype: "PersonalAgent",
    auth_method: "client_secret",
    request_user_info: "open_id tenant_brand",
  };
  const reply = await post(host, { action: "begin", ...fields }).catch((error) => {
    throw new SetupError(`Cannot reach ${host} (${oneLine(messageOf(error))}). Check the network and HTTPS_PROXY.`);
  });
  const { data } = begun.safeParse(reply);
  if (!data) throw new SetupError(`${host} gave no QR code: ${oneLine(JSON.stringify(reply))}`);
  return data;
}

async function post(origin: string, fields: Record<string, string>): Promise<unknown> {
  const body = { type: "application/x-www-form-urlencoded", bytes: String(new URLSearchParams(fields)) };
  const url = new URL("/oauth/v1/app/registration", origin);
  return json(await request(url, { method: "POST", body, signal: AbortSignal.timeout(TIMEOUT_MS) }));
}
