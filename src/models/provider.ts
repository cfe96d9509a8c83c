import { setTimeout as sleep } from "node:timers/promises";
import OpenAI, { type APIError, type ClientOptions } from "openai";
import type { ModelEndpoint } from "../config/models.ts";
import { fetchDirectly } from "../net/http.ts";

const ATTEMPTS = 3;
/** A request that took longer than this to fail has been worked on, and may have been paid for. */
const QUICK_FAILURE_MS = 10_000;
const LONGEST_PAUSE_MS = 60_000;
const PASSING = new Set([409, 429, 500, 502, 503, 529]);

/** OpenAI's client, made fit for other providers: it sends nothing that the shell set aside for OpenAI. */
export class Provider extends OpenAI {
  constructor({ baseUrl, apiKey, silenceMs }: ModelEndpoint) {
    super({
      baseURL: baseUrl,
      apiKey,
      adminAPIKey: null,
      organization: null,
      project: null,
      timeout: silenceMs,
      // The library would repeat a request that timed out, and its pauses cannot be cancelled.
      maxRetries: 0,
      // It tests this `Response` to learn whether uploads work.
      fetch: Object.assign(fetchPatiently, { Response }) as ClientOptions["fetch"],
      logLevel: "off",
    });
    // These come from OPENAI_CUSTOM_HEADERS, which no option turns off.
    this._options.defaultHeaders = undefined;
  }

  /** The library reads only `error`, and some providers put the reason beside it or in its place. */
  protected override makeStatusError(
    status: number,
    body: object,
    text: string | undefined,
    headers: Headers,
  ): APIError {
    const { error } = Object(body);
    return super.makeStatusError(status, { error: error?.message ? error : body }, text, headers);
  }
}

/** All attempts share the client's one time-out. */
async function fetchPatiently(url: string, init: RequestInit): Promise<Response> {
  for (let attempt = 1; ; attempt++) {
    const started = Date.now();
    const sent = fetchDirectly(url, init);
    const response = await sent.catch(() => undefined);
    const pauseMs = requestedPause(response) || 500 * attempt;
    const mayPass = !response || PASSING.has(response.status);
    if (!mayPass || attempt === ATTEMPTS || Date.now() - started > QUICK_FAILURE_MS || pauseMs > LONGEST_PAUSE_MS)
      return sent;
    await response?.body?.cancel();
    await sleep(pauseMs, undefined, { signal: init.signal ?? undefined });
  }
}

function requestedPause(response: Response | undefined): number {
  return Number(response?.headers.get("retry-after-ms")) || Number(response?.headers.get("retry-after")) * 1000;
}
