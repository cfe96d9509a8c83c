import type OpenAI from "openai";
import * as z from "zod";
import type { ModelEndpoint } from "../config/models.ts";

const LISTING_TIMEOUT_MS = 10_000;

/** The library is loaded by the first call, which keeps it out of the resident's start and idle memory. */
export async function openClient(endpoint: ModelEndpoint): Promise<OpenAI> {
  const { Provider } = await import("./provider.ts");
  return new Provider(endpoint);
}

export async function listModels(endpoint: ModelEndpoint, signal: AbortSignal): Promise<string[]> {
  const client = await openClient(endpoint);
  const { data } = await client.models.list({ signal, timeout: LISTING_TIMEOUT_MS });
  return z.array(z.string()).parse(data.map(({ id }) => id));
}
