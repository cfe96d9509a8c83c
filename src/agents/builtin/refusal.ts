import type { Completion, Prompt } from "../../models/completion.ts";
import { ModelError } from "../../models/failure.ts";

/** A model call whose text is not for the user. */
export type Aside = (prompt: Prompt) => Promise<Completion>;

export const GREETING: Prompt = { messages: [{ role: "user", content: "Say OK." }] };

/** Resolves to the errors that another request might avoid, and rejects with the rest. */
export function outcomeOf(reply: Promise<Completion>): Promise<Completion | ModelError> {
  return reply.catch((error) =>
    error instanceof ModelError && error.blame !== "provider" ? error : Promise.reject(error),
  );
}

/** No status tells a refusal from an outage. A request is refused if it fails on both sides of a greeting that passes. */
export async function replyOrRefusal(ask: () => Promise<Completion>, aside: Aside): Promise<Completion | ModelError> {
  const outcome = await outcomeOf(ask());
  if (!(outcome instanceof ModelError)) return outcome;
  await aside(GREETING).catch(() => Promise.reject(outcome));
  return outcomeOf(ask());
}
