import type { IncomingMessage, ServerResponse } from "node:http";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import contentDisposition from "content-disposition";
import { newId } from "../ids.ts";
import { parseForm, sendJson } from "../loopback.ts";
import type { Tenant } from "../tenant.ts";
import { RateLimits } from "./rate-limits.ts";
import { type ApiReply, type ApiRequest, PlatformError, type Route } from "./route.ts";

export interface Call {
  route: string;
  at: number;
  body: Buffer;
  /** The platform's code; 0 is success. */
  code: number;
  counted: boolean;
}

export type Fault =
  | { kind: "error"; code: number; status?: number; message?: string }
  /** A proxy's HTML error page. */
  | { kind: "bad-gateway" }
  /** The call takes effect, but the caller never learns of it. */
  | { kind: "lost-reply"; by: "reset" | "silence" };

/** Decides, for each call, whether it goes wrong. */
export type FaultPlan = (route: string, body: Buffer, query: URLSearchParams) => Fault | undefined;

export interface GatewayOptions {
  /** Added to every request. */
  delayMs?: number;
  rateLimits?: boolean;
}

/** What stands in front of every API: tokens, scopes, the quota, rate limits, injected faults and the call log. */
export class Gateway {
  readonly calls: Call[] = [];
  faults: FaultPlan = (): undefined => undefined;
  readonly #limits = new RateLimits();

  constructor(
    private readonly tenant: Tenant,
    private readonly routes: Route[],
    private readonly options: GatewayOptions,
  ) {}

  async serve(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const { pathname, searchParams } = new URL(incoming.url ?? "/", "http://simulator");
    const body = await buffer(incoming);
    const route = this.routes.find(({ method, path }) => method === incoming.method && path.test(pathname));
    if (!route) return void response.writeHead(404, { "content-type": "text/plain" }).end("404 page not found");
    if (this.options.delayMs) await sleep(this.options.delayMs);

    const request: ApiRequest = {
      tenant: this.tenant,
      params: route.path.exec(pathname)?.slice(1) ?? [],
      query: searchParams,
      body,
      form: (): Promise<FormData> => parseForm(incoming, body),
    };
    const record = (code: number): void =>
      void this.calls.push({
        route: route.name,
        at: Date.now(),
        body,
        code,
        counted: route.kind === "counted" && code === 0,
      });

    const fault = this.faults(route.name, body, searchParams);
    if (fault?.kind === "bad-gateway") {
      record(502);
      return void response.writeHead(502, { "content-type": "text/html" }).end("<h1>502 Bad Gateway</h1>");
    }
    try {
      if (fault?.kind === "error") throw new PlatformError(fault.code, fault.message ?? "injected fault", fault.status);
      if (route.kind !== "public") this.#authorise(incoming.headers.authorization);
      this.#admit(route, request);
      const reply = await route.handle(request);
      if (route.kind === "counted") this.tenant.quotaLeft = Math.max(0, this.tenant.quotaLeft - 1);
      record(0);
      if (!fault) answer(response, reply);
      else if (fault.by === "reset") response.destroy();
    } catch (error) {
      if (!(error instanceof PlatformError)) throw error;
      record(error.code);
      refuse(response, error, pathname);
    }
  }

  #admit({ name, kind, scope, pace }: Route, request: ApiRequest): void {
    if (scope && !this.tenant.scopes.has(scope))
      throw new PlatformError(99991672, `Access denied. One of the following scopes is required: [${scope}].`);
    if (kind !== "counted") return;
    if (this.tenant.quotaLeft <= 0)
      throw new PlatformError(99991403, "This month's API call quota has been exceeded", 429);
    if (this.options.rateLimits !== false) this.#limits.admit(name, pace?.(request), this.tenant.now());
  }

  #authorise(header: string | undefined): void {
    if (!header) throw new PlatformError(99991661, "Missing access token for authorization.");
    if (!this.tenant.tokens.has(header.replace("Bearer ", "")))
      throw new PlatformError(99991663, "Invalid access token.");
  }
}

function answer(response: ServerResponse, reply: ApiReply): void {
  if ("json" in reply) {
    sendJson(response, reply.status ?? 200, reply.json);
    return;
  }
  const { bytes, contentType, name } = reply.download;
  if (name) response.setHeader("content-disposition", contentDisposition(name));
  response.writeHead(200, { "content-type": contentType, "content-length": bytes.length }).end(bytes);
}

function refuse(response: ServerResponse, { code, message, status }: PlatformError, path: string): void {
  const logId = newId("");
  response.setHeader("x-tt-logid", logId);
  if (code === 99991400) response.setHeader("x-ogw-ratelimit-reset", 1);
  const oauth = { error: code === 10014 ? "invalid_client" : "server_error", error_description: message };
  sendJson(response, status, path.startsWith("/oauth/") ? oauth : { code, msg: message, error: { log_id: logId } });
}
