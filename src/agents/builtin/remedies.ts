import type { Entry } from "../../core/transcript.ts";
import type { Words } from "../../core/words.ts";
import { type Context, hasPictures, withoutPictures } from "./context.ts";
import { HISTORY_SET_ASIDE, PICTURES_REFUSED, TOOLS_REFUSED } from "./notices.ts";

export interface Remedy {
  /** The context to try instead, or nothing where this would change nothing. */
  apply(context: Context, summarise: (context: Context) => Promise<string>): Context | undefined | Promise<Context>;
  /** What the user is told if it works. */
  notice?: Words;
}

/**
 * What to try, one at a time, when a provider refuses a request. No two providers word a refusal alike, so the cause
 * is found by trying and not by reading the message. Those that lose least come first.
 */
export const REMEDIES: Remedy[] = [
  {
    apply: (context): Context | undefined =>
      allEntries(context).some(hasPictures) ? withNoPictures(context) : undefined,
    notice: PICTURES_REFUSED,
  },
  {
    // A thinking model wants reasoning on replies that another model wrote.
    apply(context): Context | undefined {
      const replies = allEntries(context).filter((entry) => entry.role === "assistant");
      if (replies.length === 0) return undefined;
      return { ...context, reasoning: replies.some(({ reasoning }) => reasoning !== undefined) ? "never" : "always" };
    },
  },
  {
    // The real window is smaller than the setting says, or the history has a shape that the provider dislikes.
    apply(context, summarise): Promise<Context> | undefined {
      if (context.turns.length === 0 && context.current.length === 1) return undefined;
      const smaller = { ...context, budget: Math.min(context.budget, 16_000) / 2 };
      const summary = context.turns.length > 0 ? summarise(smaller) : Promise.resolve(context.summary);
      return summary.then((text) => ({ ...smaller, summary: text, turns: [] }));
    },
  },
  {
    // A content filter objects to something said earlier.
    apply: (context): Context | undefined =>
      context.summary || context.turns.length > 0 ? { ...context, summary: "", turns: [] } : undefined,
    notice: HISTORY_SET_ASIDE,
  },
  {
    apply: (context): Context | undefined => (context.tools.length > 0 ? { ...context, tools: [] } : undefined),
    notice: TOOLS_REFUSED,
  },
];

function allEntries({ turns, current }: Context): Entry[] {
  return [...turns.flatMap((turn) => turn.entries), ...current];
}

function withNoPictures(context: Context): Context {
  const turns = context.turns.map((turn) =>
    turn.entries.some(hasPictures) ? { ...turn, entries: withoutPictures(turn.entries) } : turn,
  );
  return { ...context, turns, current: withoutPictures(context.current) };
}
