import { clip } from "../../core/text.ts";
import type { ToolSpec } from "../../core/tool.ts";
import type { Entry, Transcript } from "../../core/transcript.ts";
import { estimateTokens, TOKENS_PER_PICTURE } from "../../models/usage.ts";

/** The rest of the window is left for the model's own output. */
const INPUT_SHARE = 0.75;
const SHORTEST_RESULT = 200;

/** Everything that one model call is built from. */
export interface Context extends Transcript {
  current: Entry[];
  tools: ToolSpec[];
  /** Tokens that the messages may take. */
  budget: number;
  /** How `reasoning_content` goes back: as the provider gave it, on every reply, or on none. */
  reasoning: "as-given" | "always" | "never";
}

export function budgetOf(contextTokens: number, functions: object[]): number {
  const window = contextTokens * INPUT_SHARE;
  return Math.max(window / 4, window - estimateTokens(JSON.stringify(functions)));
}

export function tokensOf(entries: Entry[]): number {
  return estimateTokens(JSON.stringify(entries));
}

/** The history as it is sent: every call paired with a result, every turn closed, and within the budget. */
export function entriesToSend({ summary, turns, current, budget }: Context): Entry[] {
  const entries = withLatestPictures([...turns.flatMap((turn) => closed(turn.entries)), ...current]);
  const pictures = entries.flatMap((entry) => (entry.role === "user" ? entry.pictures : [])).length;
  return withResultsWithin(entries, budget - estimateTokens(summary) - pictures * TOKENS_PER_PICTURE);
}

export function sendsReasoning({ reasoning }: Context, entries: Entry[]): boolean {
  if (reasoning !== "as-given") return reasoning === "always";
  return entries.some((entry) => entry.role === "assistant" && entry.reasoning !== undefined);
}

export function withoutPictures(entries: Entry[]): Entry[] {
  return entries.map((entry) =>
    hasPictures(entry) ? { role: "user", text: `${entry.text}\n(The pictures are not shown.)`, pictures: [] } : entry,
  );
}

export function hasPictures(entry: Entry): boolean {
  return entry.role === "user" && entry.pictures.length > 0;
}

/** Repairs a turn that was stopped, failed or killed half-way. */
function closed(entries: Entry[]): Entry[] {
  const last = entries.at(-1);
  if (last?.role === "assistant" && last.calls.length === 0) return entries;
  const missing: Entry[] =
    last?.role === "assistant"
      ? last.calls.map(({ id }) => ({
          role: "tool",
          callId: id,
          text: "Interrupted; it may or may not have taken effect.",
        }))
      : [];
  return [...entries, ...missing, { role: "assistant", text: "(This turn ended without an answer.)", calls: [] }];
}

/** Follow-up questions need the last pictures; sending all earlier ones too would cost more with every turn. */
function withLatestPictures(entries: Entry[]): Entry[] {
  const latest = Math.max(0, entries.findLastIndex(hasPictures));
  return [...withoutPictures(entries.slice(0, latest)), ...entries.slice(latest)];
}

/** Shortens tool results, oldest first. */
function withResultsWithin(entries: Entry[], budget: number): Entry[] {
  let excess = tokensOf(entries) - budget;
  return entries.map((entry) => {
    if (excess <= 0 || entry.role !== "tool") return entry;
    const tokens = estimateTokens(entry.text);
    const text = clip(
      entry.text,
      Math.max(SHORTEST_RESULT, Math.floor(entry.text.length * (1 - excess / (tokens + 1)))),
    );
    excess -= tokens - estimateTokens(text);
    return { ...entry, text };
  });
}
