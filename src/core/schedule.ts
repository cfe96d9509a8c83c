import { Cron } from "croner";
import { MINUTE } from "./time.ts";

/** A run that starts within this of its time is on time, whatever its catch-up window. */
const ON_TIME_MS = MINUTE;
/** Without this rule, `30 2,14 * * *` would lose a run when the clocks go forward. */
const CRON = { mode: "5-part", fixedTimeRule: "no-wildcard" } as const;

export type Schedule =
  | { kind: "at"; at: number }
  | { kind: "cron"; cron: string }
  /** Falls due at whole multiples of `everyMs` after the anchor. */
  | { kind: "every"; everyMs: number; anchor: number };

export interface Timing {
  schedule: Schedule;
  zone: string;
  catchUpMs: number;
}

/** What becomes of all the occurrences that have fallen due. */
export interface Due {
  /** The last of them. No other may run. */
  latest: number;
  shouldRun: boolean;
  /** The first and the last of those that will never run. */
  missed?: { from: number; until: number };
  nextAt?: number;
}

/** The first occurrence strictly after `time`. */
export function nextAfter({ schedule, zone }: Timing, time: number): number | undefined {
  switch (schedule.kind) {
    case "at":
      return schedule.at > time ? schedule.at : undefined;
    case "cron":
      return new Cron(schedule.cron, { ...CRON, timezone: zone }).nextRun(new Date(time))?.getTime();
    case "every": {
      const { anchor, everyMs } = schedule;
      return anchor + everyMs * Math.max(1, Math.floor((time - anchor) / everyMs) + 1);
    }
  }
}

/** `first`, and the occurrences that follow it. */
export function upcoming(timing: Timing, first: number | undefined, count: number): number[] {
  if (first === undefined || count === 0) return [];
  return [first, ...upcoming(timing, nextAfter(timing, first), count - 1)];
}

/** `nextAt` is the first occurrence that has not been consumed, and must not be after `now`. */
export function decideDue(timing: Timing, nextAt: number, now: number): Due {
  const latest = lastUpTo(timing, nextAt, now);
  const shouldRun = isWithinWindow(timing, latest, now);
  const isAnyMissed = !shouldRun || latest > nextAt;
  return {
    latest,
    shouldRun,
    missed: isAnyMissed
      ? { from: nextAt, until: shouldRun ? lastUpTo(timing, nextAt, latest - 1) : latest }
      : undefined,
    nextAt: nextAfter(timing, latest),
  };
}

export function isLate(dueAt: number, now: number): boolean {
  return now - dueAt > ON_TIME_MS;
}

export function isWithinWindow({ catchUpMs }: Timing, dueAt: number, now: number): boolean {
  return !isLate(dueAt, now) || now - dueAt <= catchUpMs;
}

/** By halving, since a month's downtime holds 40,000 minutes. `known` is an occurrence at or before `limit`. */
function lastUpTo(timing: Timing, known: number, limit: number): number {
  const next = (time: number): number => nextAfter(timing, time) ?? Number.POSITIVE_INFINITY;
  let [last, bound] = [known, limit];
  for (let following = next(last); following <= bound; following = next(last)) {
    const middle = Math.floor((following + bound) / 2);
    const beyond = next(middle);
    [last, bound] = beyond <= bound ? [beyond, bound] : [following, middle];
  }
  return last;
}
