// Reads times as people and models write them.
import { DateTime, Duration } from "luxon";
import ms, { type StringValue } from "ms";
import { messageOf, SetupError } from "./errors.ts";
import { nextAfter, type Schedule } from "./schedule.ts";
import { localTime } from "./schedule-zone.ts";
import { DAY, MINUTE } from "./time.ts";
import type { Language } from "./words.ts";

const TIME_OF_DAY = /^\d\d?:\d\d$/;
const DATE_AND_TIME = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d/;
const FROM_NOW = /^(\+|in )/;
const LONGEST_MS = 3650 * DAY;

export interface When {
  at?: string;
  cron?: string;
  every?: string;
}

/** Nothing, if no schedule is named. One that could never fire is refused. */
export function readSchedule({ at, cron, every }: When, zone: string, now: number): Schedule | undefined {
  if ([at, cron, every].filter((given) => given !== undefined).length > 1)
    throw new SetupError("Give only one of at, cron and every.");
  if (at !== undefined) return { kind: "at", at: readTime(at.trim(), zone, now) };
  if (cron !== undefined) return readCron(cron.trim().split(/\s+/), zone, now);
  if (every !== undefined) return { kind: "every", everyMs: readDuration("every", every, MINUTE), anchor: now };
  return undefined;
}

export function readDuration(what: string, text: string, least: number, most: number = LONGEST_MS): number {
  // Without a unit, the library would count milliseconds.
  const length: number | undefined = /^0$|[a-z]$/i.test(text.trim()) ? ms(text.trim() as StringValue) : undefined;
  if (length === undefined) throw new SetupError(`${what}: "${text}" is not a duration such as 90m, 2h or 1d.`);
  if (length < least || length > most)
    throw new SetupError(`${what} must be between ${showDuration(least, "en")} and ${showDuration(most, "en")}.`);
  return Math.round(length);
}

export function showDuration(length: number, locale: Language): string {
  const parts = Duration.fromMillis(length, { locale }).shiftTo("days", "hours", "minutes", "seconds");
  return parts.removeZeros().toHuman({ listStyle: "narrow" }) || "0";
}

function readTime(text: string, zone: string, now: number): number {
  if (FROM_NOW.test(text)) return now + readDuration("at", text.replace(FROM_NOW, ""), 1000);
  if (TIME_OF_DAY.test(text)) {
    const [hour = 0, minute = 0] = text.split(":").map(Number);
    const daily = { schedule: { kind: "cron", cron: `${minute} ${hour} * * *` }, zone, catchUpMs: 0 } as const;
    if (hour < 24 && minute < 60) return nextAfter(daily, now) as number;
  }
  const time = DATE_AND_TIME.test(text) ? DateTime.fromISO(text.replace(" ", "T"), { zone }) : undefined;
  if (!time?.isValid) throw new SetupError(`at: "${text}" is not a time such as 19:26, 2030-01-31 09:00 or +20m.`);
  if (time.toMillis() <= now)
    throw new SetupError(`at: ${text} has passed. In ${zone} it is now ${localTime(now, zone, "en")}.`);
  return time.toMillis();
}

function readCron(fields: string[], zone: string, now: number): Schedule {
  const schedule = { kind: "cron", cron: fields.join(" ") } as const;
  // The library takes anything with a colon for a date.
  if (fields.length !== 5 || schedule.cron.includes(":"))
    throw new SetupError(`cron: "${schedule.cron}" must have five fields: minute, hour, day, month and weekday.`);
  try {
    if (nextAfter({ schedule, zone, catchUpMs: 0 }, now) !== undefined) return schedule;
  } catch (error) {
    throw new SetupError(`cron: "${schedule.cron}" is not valid (${messageOf(error).replace("CronPattern: ", "")}).`);
  }
  throw new SetupError(`cron: "${schedule.cron}" can never fire, as there is no such date.`);
}
