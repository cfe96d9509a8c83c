import { once } from "node:events";
import { type IncomingMessage, request } from "node:http";
import type { App } from "./invocation.ts";
import { CliError, goJson } from "./output.ts";

export interface Reply {
  status: number;
  contentType: string;
  disposition: string;
  body: Buffer;
}

export interface Payload {
  contentType: string;
  bytes: string | Buffer;
}

/** The JSON that the platform answers with. */
export interface Envelope<Data> {
  code: number;
  msg: string;
  data?: Data;
  bot?: { open_id: string; app_name: string };
}

const KNOWN_CODES: Record<number, [CliError["type"], string]> = {
  230027: ["authorization", "user_unauthorized"],
  99991400: ["api", "rate_limit"],
  99991663: ["authentication", "token_invalid"],
  99991672: ["authorization", "app_scope_not_applied"],
};

/** Like the real program, each process fetches a token of its own and retries nothing. */
export class Client {
  static async signIn({ appId, appSecret }: App): Promise<Client> {
    const form = new URLSearchParams({ grant_type: "client_credentials", client_id: appId, client_secret: appSecret });
    const reply = await exchange("POST", "/oauth/v3/token", {
      contentType: "application/x-www-form-urlencoded",
      bytes: String(form),
    });
    if (reply.status === 429) {
      throw new CliError("api", "rate_limit", "TAT endpoint rate limited", {
        code: 429,
        retryable: true,
        retry_after_seconds: 1,
      });
    }
    if (reply.status >= 500)
      throw new CliError("internal", "invalid_response", `TAT request failed (HTTP ${reply.status})`);
    const { access_token, error_description } = JSON.parse(reply.body.toString());
    if (!access_token)
      throw new CliError("config", "invalid_client", error_description, { hint: "run `lark-cli config init`" });
    return new Client(access_token);
  }

  private constructor(private readonly token: string) {}

  raw(method: string, path: string, payload?: Payload): Promise<Reply> {
    return exchange(method, path, payload, { authorization: `Bearer ${this.token}` });
  }

  async call<Data = object>(method: string, path: string, payload?: Payload): Promise<Envelope<Data>> {
    const reply = await this.raw(method, path, payload);
    if (!reply.contentType.includes("json")) throw reply.status === 404 ? notFound(reply) : httpError(reply);
    const envelope: Envelope<Data> = JSON.parse(reply.body.toString());
    const { code, msg } = envelope;
    if (code === 0) return envelope;
    const [type, subtype] = KNOWN_CODES[code] ?? ["api", "unknown"];
    throw new CliError(type, subtype, msg, subtype === "rate_limit" ? { code, retryable: true } : { code });
  }
}

export function jsonPayload(value: unknown): Payload {
  return { contentType: "application/json", bytes: goJson(value) };
}

export function httpError({ status: code, body }: Reply): CliError {
  const message = `HTTP ${code}: ${body}`;
  return code >= 500
    ? new CliError("network", "server_error", message, { code, retryable: true })
    : new CliError("network", "transport", message, { code });
}

function notFound({ body }: Reply): CliError {
  return new CliError("api", "not_found", `HTTP 404: ${body}`, { code: 404 });
}

/** Resolves once the simulator begins to answer. */
export async function open(
  method: string,
  path: string,
  payload?: Payload,
  headers: Record<string, string> = {},
): Promise<IncomingMessage> {
  const outgoing = request(new URL(path, process.env.LARKSUITE_CLI_PROXY_ADDRESS), { method, headers, agent: false });
  if (payload) outgoing.setHeader("content-type", payload.contentType);
  const [response] = await once(outgoing.end(payload?.bytes), "response");
  return response;
}

export async function exchange(...call: Parameters<typeof open>): Promise<Reply> {
  try {
    const response = await open(...call);
    return {
      status: response.statusCode ?? 0,
      contentType: response.headers["content-type"] ?? "",
      disposition: response.headers["content-disposition"] ?? "",
      body: Buffer.concat(await response.toArray()),
    };
  } catch (error) {
    throw new CliError("network", "transport", `API call failed: ${String(error)}`);
  }
}
