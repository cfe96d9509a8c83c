import { setTimeout as sleep } from "node:timers/promises";

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

const UNITS = [
  ["day", DAY],
  ["hour", HOUR],
  ["minute", MINUTE],
] as const;

export function ago(time: number, locale: string): string {
  const elapsed = Date.now() - time;
  const [unit, length] = UNITS.find(([, size]) => elapsed >= 2 * size) ?? ["second", SECOND];
  return new Intl.RelativeTimeFormat(locale).format(-Math.floor(elapsed / length), unit);
}

/** Resolves when the time is up, or at once on the signal. */
export function pause(ms: number, signal: AbortSignal): Promise<void> {
  return sleep(ms, undefined, { signal }).catch(() => undefined);
}
