import * as z from "zod";
import { CallError } from "../../core/channel.ts";
import { messageOf } from "../../core/errors.ts";
import { oneLine, parseJson } from "../../core/text.ts";
import { type Body, request } from "../../net/http.ts";
import { kindOfCode } from "../error-codes.ts";

const envelope = z.looseObject({ code: z.number(), msg: z.string().default(""), data: z.unknown().optional() });

export interface Exchange {
  method: string;
  /** What follows `/open-apis`. */
  path: string;
  query?: Record<string, string>;
  body?: Body;
  /** The reply is a file, which may itself be JSON. */
  isDownload?: boolean;
  timeoutMs: number;
  signal?: AbortSignal;
}

interface Reply {
  status: number;
  bytes: Buffer;
  resetSeconds: number;
}

export function json(value: object): Body {
  return { type: "application/json; charset=utf-8", bytes: JSON.stringify(value) };
}

/** One request. The platform's code decides, since refusals also arrive as HTTP 200. */
export async function exchange(
  baseUrl: string,
  outgoing: Exchange,
  bearer?: string,
): Promise<z.infer<typeof envelope> | Buffer> {
  const { status, bytes, resetSeconds } = await transmit(baseUrl, outgoing, bearer);
  if (outgoing.isDownload && status === 200) return bytes;
  const reply = envelope.safeParse(parseJson(bytes.toString())).data;
  if (reply?.code === 0) return reply;

  const details = { code: reply?.code ?? status, retryAfterMs: resetSeconds * 1000 || undefined };
  if (reply) throw new CallError(kindOfCode(reply.code), oneLine(`${reply.msg} (code ${reply.code})`, 500), details);
  // Whatever answered was not Feishu: a proxy, or a network's sign-in page.
  const problem = `${new URL(baseUrl).host} answered HTTP ${status} without a result`;
  throw new CallError(status === 404 || status === 413 ? "content" : "transient", problem, details);
}

async function transmit(baseUrl: string, outgoing: Exchange, bearer?: string): Promise<Reply> {
  const { method, path, query, body, timeoutMs, signal } = outgoing;
  signal?.throwIfAborted();
  const url = new URL(`${baseUrl}/open-apis${path}`);
  url.search = String(new URLSearchParams(query));
  // Not AbortSignal.any, which on Node 20 leaves a trace of every call on the caller's long-lived signal.
  const deadline = new AbortController();
  const cancel = (): void => deadline.abort(new Error(`no answer within ${timeoutMs / 1000} s`));
  const timer = setTimeout(cancel, timeoutMs);
  signal?.addEventListener("abort", cancel);
  try {
    const headers = bearer ? { authorization: `Bearer ${bearer}` } : {};
    const response = await request(url, { method, headers, body, signal: deadline.signal });
    const resetSeconds = Number(response.headers["x-ogw-ratelimit-reset"] ?? 0);
    return { status: response.statusCode ?? 0, bytes: Buffer.concat(await response.toArray()), resetSeconds };
  } catch (error) {
    signal?.throwIfAborted();
    throw new CallError(
      "transient",
      oneLine(`the call to ${url.host} failed: ${messageOf(deadline.signal.reason ?? error)}`),
    );
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", cancel);
  }
}
