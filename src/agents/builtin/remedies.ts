import type { Entry } from "../../core/transcript.ts";
import type { Words } from "../../core/words.ts";
import { type Context, hasPictures, sendsReasoning, withoutPictures } from "./context.ts";
import { HISTORY_SET_ASIDE, PICTURES_REFUSED } from "./notices.ts";

type Summarise = (context: Context) => Promise<string>;

interface Remedy {
  /** The context to try instead, or nothing where this would change nothing. */
  apply(context: Context, summarise: Summarise): Context | undefined | Promise<Context>;
  /** What the user is told if it works. */
  notice?: Words;
}

/**
 * What to try when a provider refuses a request. No two providers word a refusal alike, so the cause
 * is found by trying and not by reading the message. Those that lose least come first.
 */
const REMEDIES: Remedy[] = [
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
      return { ...context, reasoning: sendsReasoning(context, replies) ? "never" : "always" };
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
    // The run tells the user, since later turns start without tools too.
    apply: (context): Context | undefined => (context.tools.length > 0 ? { ...context, tools: [] } : undefined),
  },
];

/** Each remedy alone, then in pairs, and so on, so that the first set that works gives up nothing needlessly. */
const COMBINATIONS = subsets(REMEDIES).sort((a, b) => a.length - b.length);

/** The contexts to try in place of one that was refused. A set in which some remedy changes nothing is passed over. */
export async function* alternatives(
  refused: Context,
  summarise: Summarise,
): AsyncGenerator<{ context: Context; notices: Words[] }> {
  let summary: Promise<string> | undefined;
  const once: Summarise = (whole) => {
    if (!summary) summary = summarise(whole);
    return summary;
  };
  for (const remedies of COMBINATIONS) {
    let context: Context | undefined = refused;
    for (const { apply } of remedies) context &&= await apply(context, once);
    if (context) yield { context, notices: remedies.flatMap(({ notice }) => notice ?? []) };
  }
}

/** Within a set the later remedies go first, as they often leave the earlier ones nothing to do. */
function subsets(remedies: Remedy[]): Remedy[][] {
  return Array.from({ length: 2 ** remedies.length - 1 }, (_, n) =>
    remedies.filter((_, place) => (n + 1) & (1 << place)).reverse(),
  );
}

function allEntries({ turns, current }: Context): Entry[] {
  return [...turns.flatMap((turn) => turn.entries), ...current];
}

function withNoPictures(context: Context): Context {
  const turns = context.turns.map((turn) =>
    turn.entries.some(hasPictures) ? { ...turn, entries: withoutPictures(turn.entries) } : turn,
  );
  return { ...context, turns, current: withoutPictures(context.current) };
}
