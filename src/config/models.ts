import { SetupError } from "../core/errors.ts";
import type { Settings } from "./settings.ts";

export interface ModelEndpoint {
  name: string;
  baseUrl: string;
  apiKey: string;
  params: Record<string, unknown>;
  silenceMs: number;
}

export interface ImageEndpoint extends ModelEndpoint {
  api: "openai" | "siliconflow";
}

export interface Models {
  chat: ModelEndpoint;
  vision?: ModelEndpoint;
  image?: ImageEndpoint;
  speech?: ModelEndpoint;
}

export function resolveModels(settings: Settings): Models {
  const { name, baseUrl, apiKey, params, silenceSeconds } = settings.model;
  if (!name)
    throw new SetupError("No model is set. Set ROOST_MODEL, with OPENAI_BASE_URL and OPENAI_API_KEY for its provider.");
  if (!apiKey) throw new SetupError("No model key is set. Set OPENAI_API_KEY (any word, if your server checks none).");
  const chat = { name, baseUrl, apiKey, params, silenceMs: silenceSeconds * 1000 };

  const image = beside(chat, "image", settings.image);
  const isSiliconFlow = image && /(^|\.)siliconflow\.(cn|com)$/.test(new URL(image.baseUrl).hostname);
  return {
    chat,
    vision: beside(chat, "vision", settings.vision),
    speech: beside(chat, "speech", settings.speech),
    image: image && { ...image, api: settings.image.api ?? (isSiliconFlow ? "siliconflow" : "openai") },
  };
}

/** The chat model's key is never sent to another server. */
function beside(chat: ModelEndpoint, group: string, own: Settings["vision"]): ModelEndpoint | undefined {
  if (!own.name) return undefined;
  const baseUrl = own.baseUrl ?? chat.baseUrl;
  const apiKey = own.apiKey ?? (new URL(baseUrl).origin === new URL(chat.baseUrl).origin ? chat.apiKey : undefined);
  if (!apiKey)
    throw new SetupError(`The ${group} model has its own endpoint but no key. Set "${group}.apiKey" in config.json.`);
  return { ...chat, name: own.name, baseUrl, apiKey, params: own.params };
}
