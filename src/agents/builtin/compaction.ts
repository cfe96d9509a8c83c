import { clip } from "../../core/text.ts";
import type { Entry, PastTurn, Transcript } from "../../core/transcript.ts";
import type { Completion } from "../../models/completion.ts";
import { ModelError } from "../../models/failure.ts";
import { estimateTokens } from "../../models/usage.ts";
import { tokensOf } from "./context.ts";
import { EMPTY_ANSWER } from "./notices.ts";
import { type Aside, replyOrRefusal } from "./refusal.ts";

/** Shares of the budget. The other half is left for the turn's own tool results. */
const COMPACT_ABOVE = 0.5;
const RECENT_KEPT = 0.2;
const SUMMARY = 0.1;

const INSTRUCTION =
  "Write notes that let an assistant carry on the conversation below without seeing it. Keep the user's goals, " +
  "preferences, decisions, names, numbers, file paths and unfinished work. Use the user's language. Give only the notes.";

/** The oldest turns, if it is time to summarise them. History is only ever cut between turns. */
export function turnsToSummarise(turns: PastTurn[], budget: number): PastTurn[] {
  const sizes = turns.map((turn) => tokensOf(turn.entries));
  let remaining = sizes.reduce((sum, size) => sum + size, 0);
  if (remaining <= budget * COMPACT_ABOVE) return [];
  let count = 0;
  while (remaining > budget * RECENT_KEPT) remaining -= sizes[count++] ?? remaining;
  return turns.slice(0, count);
}

/** If the model refuses to summarise, an excerpt has to do. Any other failure may pass, and so rejects. */
export async function summarise({ summary, turns }: Transcript, budget: number, aside: Aside): Promise<string> {
  const record = [summary, ...turns.flatMap((turn) => turn.entries.map(asLine))].filter(Boolean).join("\n\n");
  const content = `${INSTRUCTION}\n\n${withinTokens(record, budget * (1 - 2 * SUMMARY))}`;
  const ask = async (): Promise<Completion> => {
    const reply = await aside({ messages: [{ role: "user", content }] });
    if (!reply.text) throw new ModelError(EMPTY_ANSWER, "unclear");
    return reply;
  };
  const outcome = await replyOrRefusal(ask, aside);
  return withinTokens(outcome instanceof ModelError ? record : outcome.text.trim(), budget * SUMMARY);
}

function asLine(entry: Entry): string {
  if (entry.role === "tool") return `Tool result: ${clip(entry.text, 500)}`;
  if (entry.role === "user") return `User: ${entry.text}`;
  return [
    `Assistant: ${entry.text}`,
    ...entry.calls.map(({ name, args }) => `(calls ${name} ${clip(args, 300)})`),
  ].join("\n");
}

function withinTokens(text: string, tokens: number): string {
  return clip(text, Math.floor((text.length * tokens) / Math.max(1, estimateTokens(text))));
}
