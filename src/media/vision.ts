import type { ModelEndpoint } from "../config/models.ts";
import { clip } from "../core/text.ts";
import { Trouble } from "../core/words.ts";
import { complete } from "../models/completion.ts";
import { dataUrl, type Picture } from "./pictures.ts";

const MAX_QUESTION_LENGTH = 4000;
const MAX_DESCRIPTION_LENGTH = 8000;

/** Describes one picture for a model that cannot see it. */
export async function describePicture(
  endpoint: ModelEndpoint,
  picture: Picture,
  { number, question }: { number: number; question: string },
  signal: AbortSignal,
): Promise<string> {
  const text = [
    `This is picture ${number} of the message below. Describe it for someone who cannot see it and must answer that message.`,
    "Give every detail that bears on the message, and copy any text in the picture exactly.",
    "",
    `Message: ${clip(question, MAX_QUESTION_LENGTH)}`,
  ].join("\n");
  const content = [
    { type: "image_url", image_url: { url: dataUrl(picture) } } as const,
    { type: "text", text } as const,
  ];
  const reply = await complete(endpoint, { messages: [{ role: "user", content }] }, signal);
  if (!reply.text.trim())
    throw new Trouble({ en: "the vision model gave an empty answer", zh: "视觉模型没有给出描述" });
  return clip(reply.text.trim(), MAX_DESCRIPTION_LENGTH);
}
