import * as z from "zod";
import type { ModelEndpoint } from "../config/models.ts";
import { Trouble } from "../core/words.ts";
import { openClient } from "../models/client.ts";
import { explainFailure } from "../models/failure.ts";

const transcription = z.union([z.string(), z.object({ text: z.string() }).transform(({ text }) => text)]).catch("");

/** `voice` is Ogg Opus, as Feishu records it. Providers go by the file's name. */
export async function transcribe(endpoint: ModelEndpoint, voice: Buffer, signal: AbortSignal): Promise<string> {
  const client = await openClient(endpoint);
  const file = new File([voice], "voice.ogg", { type: "audio/ogg" });
  const reply = await client.audio.transcriptions
    .create({ ...endpoint.params, model: endpoint.name, file }, { signal })
    .catch((error) => Promise.reject(explainFailure(error, endpoint)));
  const text = transcription.parse(reply).trim();
  if (!text) throw new Trouble({ en: "the speech model heard no words", zh: "语音模型没有识别出文字" });
  return text;
}
