import * as z from "zod";
import { CallError, isPassing } from "../../core/channel.ts";
import { exchange, json } from "../https/exchange.ts";
import type { Credentials } from "../https/token.ts";

const [FORBIDDEN, AUTH_FAILED] = [403, 514];

const endpoint = z.object({
  URL: z.url({ protocol: /^wss?$/ }),
  ClientConfig: z.object({ PingInterval: z.number().positive() }),
});

export interface Endpoint {
  /** It holds a short-lived credential, so it is good for one attempt and is never logged. */
  url: string;
  pingSeconds: number;
}

/** Asks Feishu where to connect. The call is not counted against the quota. */
export async function findEndpoint(
  { baseUrl, appId, appSecret }: Credentials,
  timeoutMs: number,
  signal: AbortSignal,
): Promise<Endpoint> {
  const body = json({ AppID: appId, AppSecret: appSecret });
  // The one call that is not under `/open-apis`.
  const request = { method: "POST", path: "/../callback/ws/endpoint", body, timeoutMs, signal };
  const reply = await exchange(baseUrl, request).catch((error) => {
    const code = error instanceof CallError && error.details.code;
    // A proxy's own 403 is a passing failure, and says nothing about the secret.
    if (code !== AUTH_FAILED && (code !== FORBIDDEN || isPassing(error))) throw error;
    const remedy = "Check app.id, app.secret and app.domain with `roost config get app`";
    throw new CallError("setup", `Feishu refused the connection: ${error.message}. ${remedy}`);
  });
  const found = z.object({ data: endpoint }).safeParse(reply).data?.data;
  if (!found) throw new CallError("transient", "Feishu named no address to connect to");
  return { url: found.URL, pingSeconds: found.ClientConfig.PingInterval };
}
