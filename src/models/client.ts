import type OpenAI from "openai";
import { z } from "zod";
import type { ModelEndpoint } from "../config/models.ts";

const LISTING_TIMEOUT_MS = 10_000;

/** The library is loaded by the first call, which keeps it out of the resident's start and idle memory. */
export async function openClient({ baseUrl, apiKey, silenceMs }: ModelEndpoint): Promise<OpenAI> {
  const { default: Client } = await import("openai");
  return new Client({ baseURL: baseUrl, apiKey, timeout: silenceMs, logLevel: "off" });
}

export async function listModels(endpoint: ModelEndpoint, signal: AbortSignal): Promise<string[]> {
  const client = await openClient(endpoint);
  const { data } = await client.models.list({ signal, timeout: LISTING_TIMEOUT_MS, maxRetries: 0 });
  return z.array(z.string()).parse(data.map(({ id }) => id));
}
