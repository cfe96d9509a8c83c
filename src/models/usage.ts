import * as z from "zod";
import type { Usage } from "../core/run.ts";

export const TOKENS_PER_PICTURE = 1500;

export type Counts = Omit<Usage, "model">;

/** Figures in another shape are not worth failing an answer for. */
export const reportedUsage = z
  .object({ prompt_tokens: z.number().positive(), completion_tokens: z.number() })
  .transform((usage): Counts => ({ inputTokens: usage.prompt_tokens, outputTokens: usage.completion_tokens }))
  .optional()
  .catch(undefined);

/** A CJK character is three bytes and about one token; English comes out a little high, which is the safe side. */
export function estimateTokens(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / 3);
}

export function estimateUsage(prompt: object, output: string): Counts {
  let pictures = 0;
  const text = JSON.stringify(prompt, (key, value) => (key === "image_url" ? ++pictures : value));
  return {
    inputTokens: estimateTokens(text) + pictures * TOKENS_PER_PICTURE,
    outputTokens: estimateTokens(output),
    isEstimate: true,
  };
}
