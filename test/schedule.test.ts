// Time, on a virtual clock and a real database.
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import fc from "fast-check";
import { DateTime } from "luxon";
import { afterEach, describe, expect, test } from "vitest";
import { EMPTY_RUN } from "../src/core/run.ts";
import { nextAfter } from "../src/core/schedule.ts";
import { localTime } from "../src/core/schedule-zone.ts";
import { TERMINAL_USER } from "../src/core/terminal.ts";
import { DAY, HOUR, MINUTE } from "../src/core/time.ts";
import { Book } from "../src/jobs/book.ts";
import { jobsCommand } from "../src/jobs/command.ts";
import { describePlan } from "../src/jobs/describe.ts";
import { draftOf } from "../src/jobs/draft.ts";
import { JobErrand } from "../src/jobs/errand.ts";
import { Outcomes } from "../src/jobs/outcomes.ts";
import { Runner } from "../src/jobs/runner.ts";
import { laneOf } from "../src/jobs/runs.ts";
import { Scheduler } from "../src/jobs/scheduler.ts";
import { scheduleTool } from "../src/jobs/tool.ts";
import { openStore } from "../src/store/store.ts";
import { scratch } from "./support/files.ts";
import { openTurn } from "./support/turn.ts";

const START = Date.parse("2031-01-06T00:00:00Z");
const ZONES = ["UTC", "Asia/Kathmandu", "America/New_York", "Europe/London", "Australia/Lord_Howe", "America/Santiago"];
const YEARS = Number(process.env.ROOST_TEST_YEARS ?? 20);

const realNow = Date.now;
let now = START;
afterEach(() => {
  Date.now = realNow;
});

/** The jobs' side of a resident, for reminders. What it sends lands in `posted`, and what it tells in `told`. */
function bench(store = openStore(join(scratch(), "roost.db"))) {
  now = START;
  Date.now = () => now;
  store.db.run("PRAGMA synchronous = OFF");
  const [posted, told] = [[], []];
  const identity = { ownerId: "ou_owner" };
  const composer = { say: (_chat, speech) => [speech.en ?? speech("en")], languageOf: () => "en" };
  const courier = {
    post: (to, parts) => parts.map((part) => (to.id === "oc_here" ? posted : told).push(part)),
    postAndWait: async () => ({ state: "sent" }),
  };
  const halt = new AbortController();
  const parts = { store, identity, composer, courier, mask: String, signal: halt.signal };
  const book = new Book(store);
  const it = {
    ...{ store, book, posted, told, halt, parts },
    draft: (wish, before) =>
      draftOf(
        { name: "job", ...(!before && { prompt: "tea", reminder: true, to: { id: "oc_here" } }), ...wish },
        { before, zone: "UTC", deciderOf: () => "owner" },
      ),
    add: (wish) => book.save(it.draft(wish)),
    update: (wish) => book.save(it.draft(wish, book.find("job"))),
    runs: () => store.jobRuns.recent(book.find("job").id, -1).reverse(),
    restart() {
      const scheduler = new Scheduler({ ...parts, tell: (_id, words) => told.push(words.en) });
      const people = { roleOf: () => "owner" };
      Object.assign(it, {
        scheduler,
        runner: new Runner({ ...parts, people, scheduler, outcomes: new Outcomes(parts) }),
      });
    },
    attend: (lane) => it.runner.attend(() => store.inbox.queue(lane, "waiting")),
    async drain() {
      const lane = laneOf(book.find("job").id);
      while (store.inbox.hasUnfinished(lane)) await it.attend(lane);
    },
    async at(time) {
      now = time;
      it.scheduler.tick();
      await it.drain();
    },
  };
  it.restart();
  return it;
}

describe("reading a schedule", () => {
  const nextThree = (wish, from) => {
    const it = bench();
    now = Date.parse(from ?? "2031-01-06T00:00Z");
    return describePlan(it.draft(wish), "en").match(/\d\d-\d\d \d\d:\d\d GMT\S*/g);
  };
  const newYork = (cron, from) => nextThree({ cron, tz: "America/New_York" }, from);

  test("a time without an offset is read in the job's zone", () => {
    const bangkok = (at) => nextThree({ at, tz: "Asia/Bangkok" })[0];
    expect(["19:26", "6:05", "2031-02-01 09:00", "2031-02-01T09:00Z", "+20m", "in 2 hours"].map(bangkok)).toEqual(
      ["01-06 19:26", "01-07 06:05", "02-01 09:00", "02-01 16:00", "01-06 07:20", "01-06 09:00"].map(
        (t) => `${t} GMT+7`,
      ),
    );
  });

  test("day and weekday combine with OR", () => {
    expect(newYork("0 9 8 * 5")).toEqual(["01-08 09:00 GMT-5", "01-10 09:00 GMT-5", "01-17 09:00 GMT-5"]);
  });

  test("a skipped time runs when the gap ends, a repeated one runs once, and hourly stays hourly", () => {
    const [spring, autumn] = ["2031-03-09T04:30Z", "2031-11-02T04:45Z"];
    expect(newYork("30 2 * * *", spring)).toEqual(["03-09 03:00 GMT-4", "03-10 02:30 GMT-4", "03-11 02:30 GMT-4"]);
    expect(newYork("30 2,14 * * *", spring)[0]).toBe("03-09 03:00 GMT-4");
    expect(newYork("30 1 * * *", autumn)).toEqual(["11-02 01:30 GMT-4", "11-03 01:30 GMT-5", "11-04 01:30 GMT-5"]);
    expect(newYork("30 * * * *", autumn)).toEqual(["11-02 01:30 GMT-4", "11-02 01:30 GMT-5", "11-02 02:30 GMT-5"]);
  });

  test("round a change of the clocks, the next occurrence is the same from wherever it is sought", () => {
    const changes = { "America/New_York": ["03-09T07", "11-02T06"], "Australia/Lord_Howe": ["04-05T15", "10-04T15"] };
    for (const [zone, hours] of Object.entries(changes))
      for (const change of hours.map((hour) => Date.parse(`2031-${hour}:00Z`)))
        for (const cron of ["*/20 * * * *", "45 * * * *", "15,45 1-3 * * *", "*/20 1,2 * * *"]) {
          const timing = { schedule: { kind: "cron", cron }, zone };
          let expected = 0;
          for (let time = change - 90 * MINUTE; time < change + 90 * MINUTE; time += 5 * MINUTE) {
            if (expected <= time) expected = nextAfter(timing, Math.max(expected, time - 5 * MINUTE + 1));
            if (expected > time)
              expect(nextAfter(timing, time), `${cron} ${localTime(time, zone, "en")}`).toBe(expected);
          }
        }
  });

  test("what is invalid or can never fire is refused with the reason", () => {
    const { draft } = bench();
    for (const [wish, reason] of [
      [{}, "needs one of at, cron and every"],
      [{ at: "9:00", every: "1h" }, "only one of"],
      [{ cron: "0 0 30 2 *" }, "can never fire"],
      [{ cron: "* * * * * *" }, "five fields"],
      [{ cron: "61 * * * *" }, "minute: 61"],
      [{ at: "2031-01-05 09:00" }, "has passed. In UTC it is now Mon 2031-01-06 00:00"],
      ...["2031-02-30 09:00", "2031-02-01", "25:00", "tomorrow"].map((at) => [{ at }, "is not a time"]),
      ...["90", "", "soon"].map((every) => [{ every }, "is not a duration"]),
      ...["30s", "-5m", "99y"].map((every) => [{ every }, "between 1 minute and"]),
      ...["CST", "UTC+7", "Mars/Base"].map((tz) => [{ every: "1h", tz }, "named time zone"]),
      [{ every: "1h", timeout: "2d" }, "timeout must be between"],
      [{ every: "1h", name: "a\nb" }, "name must be"],
      [{ every: "1h", prompt: " " }, "empty"],
      [{ every: "1h", prompt: "x".repeat(8001) }, "over 8000"],
      [{ every: "1h", targets: ["ou_a"] }, "A reminder only sends"],
    ])
      expect(() => draft(wish), JSON.stringify(wish)).toThrow(reason);
  });
});

describe("changing a job", () => {
  test("an update keeps the rest and the anchor, a queued run keeps its plan, and a stale draft is refused", async () => {
    const it = bench();
    const { plan } = it.add({ every: "90m", tz: "Asia/Tokyo", catchUp: "0" });
    now += 10 * MINUTE;
    it.book.act("run", "job");
    const stale = it.draft({ prompt: "water" }, it.book.find("job"));
    expect(it.update({ prompt: "coffee", every: "1.5h" }).plan).toEqual({ ...plan, prompt: "coffee" });
    expect(() => it.book.save(stale)).toThrow("changed meanwhile");
    await it.at(now);
    await it.at(START + 90 * MINUTE);
    expect(it.posted.map(({ markdown }) => markdown)).toEqual(["tea", "coffee"]);
  });

  test("a time that runs while a new schedule awaits approval does not run again", async () => {
    const it = bench();
    const draft = it.draft({ cron: "0 9,18 * * *" }, it.add({ cron: "0 9 * * *" }));
    await it.at(START + 9 * HOUR);
    expect(it.book.save(draft).nextAt).toBe(START + 18 * HOUR);
  });

  test("rm waits for a run, and keeps the history and the name until purged", async () => {
    const it = bench();
    it.add({ every: "1h" });
    it.book.act("run", "job");
    it.scheduler.tick();
    for (const action of ["rm", "run"]) expect(() => it.book.act(action, "job")).toThrow("has a run in progress");
    it.book.act("cancel", "job");
    it.book.act("rm", "job");
    await it.at(START + HOUR);
    expect([it.posted, it.runs()]).toMatchObject([[], [{ state: "cancelled" }]]);
    expect(() => it.add({ every: "1h" })).toThrow("keeps its name");
    it.book.purge("job");
    it.add({ every: "1h" });
    expect(it.runs()).toEqual([]);
  });

  test("a burst of reminders leaves room for chat", async () => {
    const it = bench();
    const jobs = [..."abcdef"].map((name) => it.add({ name, at: "+1h" }));
    now += HOUR;
    it.scheduler.tick();
    const attending = Promise.all(jobs.map(({ id }) => it.attend(laneOf(id))));
    await setImmediate();
    expect(it.posted).toHaveLength(4);
    it.halt.abort();
    await attending;
  });

  test("a missed one-off expires, can be given a new time, and goes with its history", async () => {
    const it = bench();
    it.add({ at: "+1h" });
    await it.at(START + 4 * HOUR);
    expect([it.posted, it.told, it.book.find("job").state]).toEqual([
      [],
      [expect.stringMatching(/job.*expired/)],
      "expired",
    ]);
    it.update({ at: "+1h" });
    await it.at(START + 6 * HOUR);
    expect(it.posted).toMatchObject([{ footer: "Late: this was due Mon 2031-01-06 05:00 GMT+0" }]);
    it.store.jobRuns.save({ ...it.runs()[1], state: "delivered" });
    const prune = (before) => it.store.jobRuns.prune(before) + it.store.jobs.prune();
    expect([prune(now), prune(now + 1)]).toEqual([1, 2]);
  });
});

describe("where a job reports", () => {
  test("from a terminal, to the owner's direct chat, and it is refused while that is unknown", async () => {
    const it = bench();
    const { store, book } = it;
    const settings = {
      access: () => "workspace",
      in: () => ({ jobs: {} }),
      language: () => "en",
      configured: { lark: {} },
    };
    const [starter, chat] = [
      { id: TERMINAL_USER, role: "owner" },
      { id: "term_project", type: "direct" },
    ];
    const tool = scheduleTool({ store, book, settings, identity: {}, hearsFeishu: false });
    const turn = openTurn(tool, { starter, chat, replyTo: { id: chat.id }, answer: "allowed" });
    const wish = { action: "add", name: "job", prompt: "tea", reminder: true, every: "1h" };
    expect(await turn.use(wish)).toMatch(/^Error: Nothing was saved.*message the bot/);
    expect(turn.asked).toEqual([]);

    store.projects.noteDirectChat("ou_owner", "oc_here");
    expect(await turn.use(wish)).toMatch(/^Saved.*Nothing fires unless/s);
    expect(book.find("job").creatorId).toBeUndefined();
    await it.at(START + HOUR);
    expect(it.posted).toMatchObject([{ markdown: "tea" }]);

    book.save({ ...it.draft({ name: "phone", every: "1h" }), creatorId: "ou_owner" });
    expect(await turn.use({ action: "update", name: "phone", prompt: "coffee" })).toMatch(/^Saved/);
    const call = { args: "run phone", by: starter, message: { chatId: chat.id, chatType: "direct" } };
    expect(jobsCommand(store, book, false).run(call).en).toMatch(/queued.*Nothing fires unless/s);
  });

  test("in a comment, which has no footer, the text says that it is late", async () => {
    const it = bench();
    it.add({ at: "+1h", to: { id: "doc-docx-a", thread: { id: "1", replyTo: "1" }, commenter: "ou_owner" } });
    await it.at(START + 2 * HOUR);
    expect(it.told).toMatchObject([{ markdown: expect.stringMatching(/^tea\n\nLate/) }]);
  });

  test("what a run sends to its creator, in their direct chat, is its result", async () => {
    const it = bench();
    const run = it.store.jobRuns.add(it.add({ every: "1h" }), { state: "running", dueAt: now });
    const message = { chatId: "oc_here", chatType: "direct", senderId: "ou_owner" };
    const { outlet } = new JobErrand("job", run, message, { ...it.parts, outcomes: new Outcomes(it.parts) });
    for (const target of ["ou_owner", "ou_ann"]) await outlet.sender.sendText(`for ${target}`, target);
    outlet.finish({ ...EMPTY_RUN, text: "NOTHING_TO_REPORT", end: { outcome: "completed" } });
    expect(it.runs()).toMatchObject([{ state: "delivered", output: "for ou_owner" }]);
  });
});

describe("a year of sleeps, restarts, pauses and clock changes", () => {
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
        const due = isPaused ? [] : occurrences.filter((time) => time > settledUntil && time <= now && !owed.has(time));
        for (const time of due) owed.add(time);
        settledUntil = Math.max(settledUntil, ...due);
        return due.at(-1);
      };
      const wake = async (time) => {
        const toldBefore = it.told.length;
        await it.at(time);
        const latest = fallDue();
        if (latest && now - latest <= windowMs) mustRun.push(latest);
        else if (latest) expect(it.told.length).toBeGreaterThan(toldBefore);
      };

      for (const { kind, size, share } of story) {
        if (now > START + 365 * DAY) break;
        const [length, next] = [(size * share) / 1000, occurrences.find((time) => time > Math.max(now, settledUntil))];
        const { state } = it.book.find("job");
        if (kind === "sleep") await wake(now + length);
        else if (kind === "set back") await wake(Math.max(START, now - length / 10));
        else if (kind === "restart") it.restart();
        else if (kind === "pause" && state === "active") {
          now += length / 10;
          it.book.act("pause", "job");
          fallDue();
          isPaused = true;
        } else if (kind === "resume" && isPaused) {
          it.book.act("resume", "job");
          [settledUntil, isPaused] = [Math.max(now, lastUpTo(Math.max(0, ...owed)) ?? 0), false];
        } else if (next && next < START + 370 * DAY && kind === "crash" && !isPaused) {
          // The run is queued, and the resident dies before it begins.
          now = next;
          it.scheduler.tick();
          fallDue();
          it.restart();
          await wake(now + length);
          if (lastUpTo(now) === next && length <= windowMs) mustRun.push(next);
        } else if (next && next < START + 370 * DAY) await wake(kind === "due" ? next : next - 1);
      }
      await wake(Math.max(now, START + 366 * DAY));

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
});
