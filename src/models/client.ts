import type OpenAI from "openai";
import type { ModelEndpoint } from "../config/models.ts";

/** The library is loaded by the first call, which keeps it out of the resident's start and idle memory. */
export async function openClient({ baseUrl, apiKey, silenceMs }: ModelEndpoint): Promise<OpenAI> {
  const { default: Client } = await import("openai");
  return new Client({ baseURL: baseUrl, apiKey, timeout: silenceMs, logLevel: "off" });
}
