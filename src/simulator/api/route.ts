import type { z } from "zod";
import type { Resource, Tenant } from "../tenant.ts";

export interface ApiRequest {
  tenant: Tenant;
  /** The groups captured by the route's path. */
  params: string[];
  query: URLSearchParams;
  body: Buffer;
  form(): Promise<FormData>;
}

export type ApiReply = { json: object } | { download: Resource };

export interface Route {
  /** Faults, rate limits and the call log refer to a route by this name. */
  name: string;
  method: string;
  path: RegExp;
  /** `public` needs no token; only `counted` calls use up the monthly quota. */
  kind: "public" | "free" | "counted";
  /** Routes that post into a chat say which, for the limit of five sends a second. */
  chatOf?(request: ApiRequest): string | undefined;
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

export function parseJson<T>(schema: z.ZodType<T>, text: string | Buffer, code: number = 99992402): T {
  try {
    return schema.parse(JSON.parse(text.toString()));
  } catch (error) {
    throw new PlatformError(code, `field validation failed: ${String(error)}`);
  }
}
