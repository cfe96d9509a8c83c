import { once } from "node:events";
import http, { type Agent, type IncomingMessage, type OutgoingHttpHeaders } from "node:http";
import https from "node:https";
import { getProxyForUrl } from "proxy-from-env";

const KEEP_ALIVE = { keepAlive: true, timeout: 30_000 };
/** A proxy cannot reach a model server on this machine. */
const LOOPBACK = /^(localhost|127\.[\d.]+|\[::1])$/;

export interface Body {
  type: string;
  bytes: Buffer | string;
}

export interface Outgoing {
  method?: string;
  headers?: OutgoingHttpHeaders;
  body?: Body;
  signal?: AbortSignal;
}

const ignore = (): void => undefined;
const agents = new Map<string, Promise<Agent>>();

/**
 * One request to a server that the settings name, over a connection that stays open, through the proxy that the
 * environment names. Node's own client, because `fetch` alone costs a third of the resident's memory budget.
 */
export async function request(url: URL, { method, headers, body, signal }: Outgoing): Promise<IncomingMessage> {
  const agent = agents.get(url.origin) ?? openAgent(url);
  agents.set(url.origin, agent);
  const outgoing = (url.protocol === "https:" ? https : http).request(url, {
    method,
    headers: { "user-agent": "Roost", ...headers, ...(body && { "content-type": body.type }) },
    agent: await agent,
    signal,
  });
  // Later failures also destroy the response, and surface when it is read.
  outgoing.on("error", ignore).end(body?.bytes);
  // An abort just as the response ends fails the socket after Node has taken its own listener off.
  outgoing.on("socket", (socket) => socket.off("error", ignore).on("error", ignore));
  const [response] = await once(outgoing, "response");
  return response;
}

/** The same, for libraries that want `fetch`. It follows no redirect. */
export async function fetchDirectly(url: string | URL, init: RequestInit = {}): Promise<Response> {
  const headers = Object.fromEntries(new Headers(init.headers));
  const body =
    typeof init.body === "string"
      ? { type: headers["content-type"] ?? "text/plain", bytes: init.body }
      : init.body && (await encode(init.body));
  const response = await request(new URL(url), {
    method: init.method,
    headers,
    body: body ?? undefined,
    signal: init.signal ?? undefined,
  });
  // Readers tell a cancel from a broken connection by this error.
  const cancel = (): void => void response.destroy(init.signal?.reason);
  init.signal?.addEventListener("abort", cancel);
  // An MCP client uses one signal for all its requests.
  response.once("close", () => init.signal?.removeEventListener("abort", cancel));
  const status = response.statusCode ?? 502;
  const isEmpty = [204, 205, 304].includes(status);
  if (isEmpty) response.resume();
  return new Response(isEmpty ? null : response, { status, headers: response.headers as Record<string, string> });
}

/** A form, as bytes. */
export async function encode(form: NonNullable<RequestInit["body"]>): Promise<Body> {
  const encoded = new Response(form);
  return { type: encoded.headers.get("content-type") ?? "", bytes: Buffer.from(await encoded.arrayBuffer()) };
}

export async function openAgent(url: URL): Promise<Agent> {
  const proxy = LOOPBACK.test(url.hostname) ? "" : getProxyForUrl(url.href);
  if (!proxy) return new (url.protocol === "https:" ? https : http).Agent(KEEP_ALIVE);
  return (await import("./tunnel.ts")).tunnel(proxy, KEEP_ALIVE);
}
