import { setImmediate as nextTurn } from "node:timers/promises";
import { createContext, Script } from "node:vm";

const TIMEOUT_MS = 1000;

/** Resolves to the column of each line's first match, or -1. */
export type Matcher = (lines: string[]) => Promise<number[]>;

export class SlowPattern extends Error {}

/**
 * A pattern can backtrack for hours, and only a `vm` time-out can interrupt it. Setting one starts a thread, so the
 * blocks that arrive in one turn of the event loop share it.
 */
export function lineMatcher(pattern: RegExp): Matcher {
  const script = new Script("match()");
  const waiting: string[][] = [];
  const sandbox = createContext({
    match: (): number[][] => waiting.splice(0).map((lines) => lines.map((line) => line.search(pattern))),
  });
  // After a failure this stays rejected, so the other files do not each wait for a time-out.
  let round: Promise<number[][]> | undefined;

  async function matchWaiting(): Promise<number[][]> {
    await nextTurn();
    try {
      const columns = script.runInContext(sandbox, { timeout: TIMEOUT_MS });
      round = undefined;
      return columns;
    } catch (cause) {
      throw new SlowPattern("the pattern is too slow; simplify it", { cause });
    }
  }

  return async (lines) => {
    const position = waiting.push(lines) - 1;
    round ??= matchWaiting();
    return (await round)[position] ?? [];
  };
}
