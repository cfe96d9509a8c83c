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
  /** A coding agent needs none. */
  chat?: ModelEndpoint;
  vision?: ModelEndpoint;
  image?: ImageEndpoint;
  speech?: ModelEndpoint;
}

export function resolveModels(settings: Settings): Models {
  const { agent, agents, model } = settings;
  const known = agentNames(agents.acp);
  if (!known.includes(agent))
    throw new SetupError(`ROOST_AGENT must be one of: ${known.join(", ")}. "agents.acp" adds others.`);
  if (!model.name && agent === "builtin")
    throw new SetupError(
      "No model is set. Run `roost init`, or set ROOST_MODEL with OPENAI_BASE_URL and OPENAI_API_KEY for its provider.",
    );
  if (model.name && !model.apiKey)
    throw new SetupError("No model key is set. Set OPENAI_API_KEY (any word, if your server checks none).");

  const image = beside(model, "image", settings.image);
  const isSiliconFlow = image && /(^|\.)siliconflow\.(cn|com)$/.test(new URL(image.baseUrl).hostname);
  return {
    chat: beside(model, "model", model),
    vision: beside(model, "vision", settings.vision),
    speech: beside(model, "speech", settings.speech),
    image: image && { ...image, api: settings.image.api ?? (isSiliconFlow ? "siliconflow" : "openai") },
  };
}

export function agentNames(acp: object): string[] {
  return ["builtin", "claude", "codex", "pi", ...Object.keys(acp)];
}

/** The chat model's key is never sent to another server. */
function beside(chat: Settings["model"], group: string, own: Settings["vision"]): ModelEndpoint | undefined {
  if (!own.name) return undefined;
  const baseUrl = own.baseUrl ?? chat.baseUrl;
  const apiKey = own.apiKey ?? (new URL(baseUrl).origin === new URL(chat.baseUrl).origin ? chat.apiKey : undefined);
  if (!apiKey) throw new SetupError(`The ${group} model has no key. Set "${group}.apiKey" in config.json.`);
  return { name: own.name, baseUrl, apiKey, params: own.params, silenceMs: chat.silenceSeconds * 1000 };
}
