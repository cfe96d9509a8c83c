import type * as z from "zod";
import type { Resource, Tenant } from "../tenant.ts";

export interface ApiRequest {
  tenant: Tenant;
  /** The groups captured by the route's path. */
  params: string[];
  query: URLSearchParams;
  body: Buffer;
  form(): Promise<FormData>;
}

export type ApiReply = { json: object; status?: number } | { download: Resource };

export interface Pace {
  key: string;
  perSecond: number;
}

export interface Route {
  /** Faults, rate limits and the call log refer to a route by this name. */
  name: string;
  method: string;
  path: RegExp;
  /** `public` needs no token; only `counted` calls use up the monthly quota. */
  kind: "public" | "free" | "counted";
  scope?: string;
  /** The limit on this call's chat, message or card, on top of the API's own. */
  pace?(request: ApiRequest): Pace;
  handle(request: ApiRequest): ApiReply | Promise<ApiReply>;
}

export class PlatformError extends Error {
  constructor(
    readonly code: number,
    message: string,
    readonly status: number = 400,
  ) {
    super(message);
  }
}

export function success(data: object): ApiReply {
  return { json: { code: 0, msg: "success", data } };
}

export function parseQuery<T>(schema: z.ZodType<T>, query: URLSearchParams): T {
  const { data, error } = schema.safeParse(Object.fromEntries(query));
  if (!error) return data;
  const fields = error.issues.map(({ path }) => `${path.join(".")}=${query.get(path.join("."))}`);
  throw new PlatformError(99992402, `field validation failed: ${fields.join(", ")}`);
}

export function parseJson<T>(schema: z.ZodType<T>, text: string | Buffer, code: number = 99992402): T {
  try {
    return schema.parse(JSON.parse(text.toString()));
  } catch (error) {
    throw new PlatformError(code, `field validation failed: ${String(error)}`);
  }
}
