import { lookup } from "node:dns";
import { once } from "node:events";
import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import type { LookupFunction } from "node:net";
import ipaddr from "ipaddr.js";

const MAX_REDIRECTS = 5;

export interface DownloadRules {
  maxBytes: number;
  timeoutMs: number;
  /** Origins that may be private addresses: the configured model endpoints. */
  trustedOrigins: string[];
  /** Called before each request, redirects included. Throws to refuse it. */
  check?(url: URL): void;
}

export interface Download {
  url: URL;
  bytes: Buffer;
  disposition?: string;
}

export async function download(start: URL, rules: DownloadRules, cancel: AbortSignal): Promise<Download> {
  const timeout = AbortSignal.timeout(rules.timeoutMs);
  const signal = AbortSignal.any([cancel, timeout]);
  try {
    let url = start;
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      const response = await get(url, rules, signal);
      const { statusCode = 0, headers } = response;
      if (statusCode === 200)
        return { url, bytes: await readAtMost(response, rules.maxBytes), disposition: headers["content-disposition"] };
      response.destroy();
      if (statusCode < 300 || statusCode >= 400 || !headers.location)
        throw new Error(`${url.host} answered HTTP ${statusCode}`);
      url = new URL(headers.location, url);
    }
    throw new Error(`more than ${MAX_REDIRECTS} redirects`);
  } catch (error) {
    throw timeout.aborted ? new Error(`the download took longer than ${rules.timeoutMs / 1000} s`) : error;
  }
}

export function isPublicAddress(address: string): boolean {
  return ipaddr.process(address).range() === "unicast";
}

async function get(url: URL, rules: DownloadRules, signal: AbortSignal): Promise<IncomingMessage> {
  if (url.protocol !== "http:" && url.protocol !== "https:")
    throw new Error("only http and https URLs can be downloaded");
  const isTrusted = rules.trustedOrigins.includes(url.origin);
  // Node connects to a literal address without a look-up.
  const literal = url.hostname.replace(/^\[|\]$/g, "");
  if (!isTrusted && ipaddr.isValid(literal) && !isPublicAddress(literal)) throw privateAddress(url.hostname);
  rules.check?.(url);

  const request = (url.protocol === "https:" ? https : http).get(url, {
    signal,
    agent: false,
    lookup: isTrusted ? undefined : publicLookup,
    headers: { "user-agent": "Roost" },
  });
  // Later failures also destroy the response, and surface when it is read.
  request.on("error", () => undefined);
  const [response] = await once(request, "response");
  return response;
}

/** Checks the very addresses that the socket will use, so a name cannot resolve differently a second time. */
const publicLookup: LookupFunction = (hostname, options, done) =>
  lookup(hostname, options, (error, found, family) => {
    const addresses = typeof found === "string" ? [found] : (found ?? []).map(({ address }) => address);
    done(error ?? (addresses.every(isPublicAddress) ? null : privateAddress(hostname)), found, family);
  });

function privateAddress(host: string): Error {
  return new Error(`${host} is a private address, which Roost never downloads from`);
}

async function readAtMost(response: IncomingMessage, maxBytes: number): Promise<Buffer> {
  const declared = Number(response.headers["content-length"] ?? 0);
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of response) {
    size += chunk.length;
    if (Math.max(size, declared) > maxBytes) throw new Error(`the file is larger than ${maxBytes / 1e6} MB`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
