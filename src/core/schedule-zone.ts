import type { Language } from "./words.ts";

export const ZONE_RULE = "must be a named time zone, such as Asia/Shanghai or UTC";

/** Abbreviations are refused: the runtime takes CST for Chicago. */
export function isNamedZone(name: string): boolean {
  try {
    return /\/|^UTC$/i.test(name) && Boolean(clockIn(name, "en"));
  } catch {
    return false;
  }
}

export function machineZone(): string {
  return Intl.DateTimeFormat().resolvedOptions().timeZone;
}

/** Such as `Mon 2027-01-04 09:00 GMT+8`. */
export function localTime(time: number, zone: string, language: Language): string {
  const parts = clockIn(zone, language).formatToParts(time);
  const { weekday, year, month, day, hour, minute, timeZoneName } = Object.fromEntries(
    parts.map(({ type, value }) => [type, value]),
  );
  return `${weekday} ${year}-${month}-${day} ${hour}:${minute} ${timeZoneName}`;
}

/** Making a format costs far more than using one. */
const clocks = new Map<string, Intl.DateTimeFormat>();

function clockIn(timeZone: string, language: Language): Intl.DateTimeFormat {
  const key = `${timeZone} ${language}`;
  const clock =
    clocks.get(key) ??
    new Intl.DateTimeFormat(language, {
      ...{ timeZone, timeZoneName: "shortOffset", weekday: "short", year: "numeric", month: "2-digit" },
      ...{ day: "2-digit", hour: "2-digit", minute: "2-digit", hourCycle: "h23" },
    });
  clocks.set(key, clock);
  return clock;
}
