// Years of sleeps, restarts, pauses and clock changes.
import { join } from "node:path";
import fc from "fast-check";
import { DateTime } from "luxon";
import { expect, test } from "vitest";
import { DAY, HOUR, MINUTE } from "../src/core/time.ts";
import { openStore } from "../src/store/store.ts";
import { scratch } from "./support/files.ts";
import { bench, clock, START } from "./support/scheduling.ts";

const ZONES = ["UTC", "Asia/Kathmandu", "America/New_York", "Europe/London", "Australia/Lord_Howe", "America/Santiago"];
const YEARS = Number(process.env.ROOST_TEST_YEARS ?? 20);

const some = (min, max, maxLength) => fc.uniqueArray(fc.integer({ min, max }), { minLength: 1, maxLength });
const orAny = (values) => fc.option(values, { freq: 2 });
/** In the small hours, when the clocks change. */
const fields = fc.tuple(some(0, 59, 1), some(0, 3, 2), orAny(some(1, 31, 3)), orAny(some(0, 6, 3)));
const schedules = fc.oneof(
  { weight: 4, arbitrary: fc.record({ fields }) },
  { weight: 2, arbitrary: fc.record({ every: fc.integer({ min: 30, max: 20_000 }) }) },
  { weight: 1, arbitrary: fc.record({ at: fc.integer({ min: 1, max: 100_000 }) }) },
);
const events = fc.record({
  kind: fc.constantFrom(
    "due",
    "due",
    "just before",
    "sleep",
    "sleep",
    "set back",
    "crash",
    "restart",
    "pause",
    "resume",
  ),
  size: fc.constantFrom(MINUTE, HOUR, 3 * HOUR, 2 * DAY, 30 * DAY, 90 * DAY),
  share: fc.integer({ min: 1, max: 1000 }),
});

/** Worked out from the calendar, without the cron library. */
function occurrencesOf(schedule, zone, until) {
  if (schedule.at) return [START + schedule.at * MINUTE];
  const period = schedule.every * MINUTE;
  if (period) return Array.from({ length: (until - START) / period }, (_, index) => START + (index + 1) * period);
  const [[minute], hours, days, weekdays] = schedule.fields;
  const found = new Set();
  for (let midnight = START - DAY; midnight < until; midnight += DAY) {
    const { year, month, day, weekday } = DateTime.fromMillis(midnight, { zone: "UTC" });
    if ((days || weekdays) && !days?.includes(day) && !weekdays?.includes(weekday % 7)) continue;
    for (const hour of hours) {
      let [time] = DateTime.fromObject({ year, month, day, hour, minute }, { zone }).getPossibleOffsets();
      const isSkipped = time.hour !== hour || time.minute !== minute;
      while (isSkipped && time.minus(MINUTE).offset === time.offset) time = time.minus(MINUTE);
      found.add(time.toMillis());
    }
  }
  return [...found].filter((time) => time > START).sort((a, b) => a - b);
}

function wishOf(schedule) {
  if (!schedule.fields) return schedule.at ? { at: `+${schedule.at}m` } : { every: `${schedule.every}m` };
  const [minutes, hours, days, weekdays] = schedule.fields.map((values) => values?.join() ?? "*");
  return { cron: `${minutes} ${hours} ${days} * ${weekdays}` };
}

test("no run is early, doubled or silently missed", { timeout: 60_000 + YEARS * 500 }, async () => {
  const store = openStore(join(scratch(), "roost.db"));
  const seen = new Set();
  const year = async (schedule, tz, windowMinutes, story) => {
    const it = bench(store);
    const windowMs = Math.max(1, windowMinutes) * MINUTE;
    const occurrences = occurrencesOf(schedule, tz, START + 470 * DAY);
    const lastUpTo = (time) => occurrences.findLast((each) => each <= time);
    it.add({ ...wishOf(schedule), tz, catchUp: `${windowMinutes}m` });
    /** The occurrences that have fallen due while the job was active, and those of them that must run. */
    const [owed, mustRun] = [new Set(), []];
    let [settledUntil, isPaused] = [START, false];
    const fallDue = () => {
      const due = isPaused
        ? []
        : occurrences.filter((time) => time > settledUntil && time <= clock.now && !owed.has(time));
      for (const time of due) owed.add(time);
      settledUntil = Math.max(settledUntil, ...due);
      return due.at(-1);
    };
    const wake = async (time) => {
      const toldBefore = it.told.length;
      await it.at(time);
      const latest = fallDue();
      if (latest && clock.now - latest <= windowMs) mustRun.push(latest);
      else if (latest) expect(it.told.length).toBeGreaterThan(toldBefore);
    };

    for (const { kind, size, share } of story) {
      if (clock.now > START + 365 * DAY) break;
      const [length, next] = [
        (size * share) / 1000,
        occurrences.find((time) => time > Math.max(clock.now, settledUntil)),
      ];
      const { state } = it.book.find("job");
      if (kind === "sleep") await wake(clock.now + length);
      else if (kind === "set back") await wake(Math.max(START, clock.now - length / 10));
      else if (kind === "restart") it.restart();
      else if (kind === "pause" && state === "active") {
        clock.now += length / 10;
        it.book.act("pause", "job");
        fallDue();
        isPaused = true;
      } else if (kind === "resume" && isPaused) {
        it.book.act("resume", "job");
        [settledUntil, isPaused] = [Math.max(clock.now, lastUpTo(Math.max(0, ...owed)) ?? 0), false];
      } else if (next && next < START + 370 * DAY && kind === "crash" && !isPaused) {
        // The run is queued, and the resident dies before it begins.
        clock.now = next;
        it.scheduler.tick();
        fallDue();
        it.restart();
        await wake(clock.now + length);
        if (lastUpTo(clock.now) === next && length <= windowMs) mustRun.push(next);
      } else if (next && next < START + 370 * DAY) await wake(kind === "due" ? next : next - 1);
    }
    await wake(Math.max(clock.now, START + 366 * DAY));

    const runs = it.runs();
    const begun = runs.filter(({ startedAt }) => startedAt);
    expect(begun.map(({ dueAt }) => dueAt)).toEqual(mustRun);
    expect(it.posted.map(({ footer }) => Boolean(footer))).toEqual(
      begun.map((run) => run.startedAt - run.dueAt > MINUTE),
    );
    for (const { dueAt, startedAt } of begun) expect(startedAt).toBeGreaterThanOrEqual(dueAt);
    const accounts = (time) => runs.filter(({ dueAt, dueUntil }) => dueAt <= time && time <= dueUntil).length;
    expect([...owed].filter((time) => accounts(time) !== 1)).toEqual([]);
    for (const { state, problem } of runs) seen.add(problem?.en ?? state);
  };
  const story = fc.array(events, { minLength: 60, maxLength: 60 });
  await fc.assert(
    fc
      .asyncProperty(schedules, fc.constantFrom(...ZONES), fc.constantFrom(0, 120, 3000), story, year)
      .afterEach(() => store.db.run("DELETE FROM jobs")),
    { seed: 7, numRuns: YEARS, endOnFailure: true },
  );
  expect(seen.size).toBe(4);
});
