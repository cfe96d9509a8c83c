import { lookup } from "node:dns";
import { once } from "node:events";
import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import type { LookupFunction } from "node:net";
import { promisify } from "node:util";
import { brotliDecompress, unzip } from "node:zlib";
import ipaddr from "ipaddr.js";
import { codeOf } from "../core/errors.ts";

const MAX_REDIRECTS = 5;

export interface DownloadRules {
  maxBytes: number;
  timeoutMs: number;
  /** Origins that may be private addresses: the configured model endpoints. */
  trustedOrigins: string[];
  /** Called before each request, redirects included. Rejects to refuse it. Its wait does not count as download time. */
  check?(url: URL): Promise<void>;
}

export interface Download {
  url: URL;
  bytes: Buffer;
  disposition?: string;
  charset?: string;
}

export async function download(start: URL, rules: DownloadRules, cancel: AbortSignal): Promise<Download> {
  let url = start;
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    refuseOutright(url, rules);
    await rules.check?.(url);
    const timeout = AbortSignal.timeout(rules.timeoutMs);
    const result = await fetchOnce(url, rules, AbortSignal.any([cancel, timeout])).catch((error) => {
      throw timeout.aborted ? new Error(`the download took longer than ${rules.timeoutMs / 1000} s`) : error;
    });
    if (!(result instanceof URL)) return result;
    url = result;
  }
  throw new Error(`more than ${MAX_REDIRECTS} redirects`);
}

export function isPublicAddress(address: string): boolean {
  return ipaddr.process(address).range() === "unicast";
}

function refuseOutright(url: URL, { trustedOrigins }: DownloadRules): void {
  if (url.protocol !== "http:" && url.protocol !== "https:")
    throw new Error("only http and https URLs can be downloaded");
  // Node connects to a literal address without a look-up.
  const literal = url.hostname.replace(/^\[|\]$/g, "");
  if (!trustedOrigins.includes(url.origin) && ipaddr.isValid(literal) && !isPublicAddress(literal))
    throw privateAddress(url.hostname);
}

/** Resolves to the file, or to where the server redirects. */
async function fetchOnce(url: URL, rules: DownloadRules, signal: AbortSignal): Promise<Download | URL> {
  const request = (url.protocol === "https:" ? https : http).get(url, {
    signal,
    agent: false,
    lookup: rules.trustedOrigins.includes(url.origin) ? undefined : publicLookup,
    headers: { "user-agent": "Roost" },
  });
  // Later failures also destroy the response, and surface when it is read.
  request.on("error", () => undefined);
  const [response] = (await once(request, "response")) as [IncomingMessage];
  const { statusCode = 0, headers } = response;
  if (statusCode === 200) {
    // Some servers label an archive with its own compression.
    const encoding = /\.t?gz$/i.test(url.pathname) ? undefined : headers["content-encoding"];
    const bytes = await decoded(await readAtMost(response, rules.maxBytes), encoding, rules.maxBytes);
    const charset = /charset="?([\w-]+)/i.exec(headers["content-type"] ?? "")?.[1];
    return { url, bytes, charset, disposition: headers["content-disposition"] };
  }
  response.destroy();
  if (statusCode >= 300 && statusCode < 400 && headers.location) return new URL(headers.location, url);
  throw new Error(`${url.host} answered HTTP ${statusCode}`);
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
    if (Math.max(size, declared) > maxBytes) throw tooLarge(maxBytes);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

async function decoded(bytes: Buffer, encoding: string | undefined, maxBytes: number): Promise<Buffer> {
  if (!encoding || !/^(br|deflate|(x-)?gzip)$/i.test(encoding)) return bytes;
  const decompress = encoding.toLowerCase() === "br" ? promisify(brotliDecompress) : promisify(unzip);
  return decompress(bytes, { maxOutputLength: maxBytes }).catch((error) => {
    throw codeOf(error) === "ERR_BUFFER_TOO_LARGE" ? tooLarge(maxBytes) : error;
  });
}

function tooLarge(maxBytes: number): Error {
  return new Error(`the file is larger than ${maxBytes / 1e6} MB`);
}
