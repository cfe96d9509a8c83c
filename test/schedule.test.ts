// Reading a schedule and changing a job, on a virtual clock.
import { setImmediate } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { nextAfter } from "../src/core/schedule.ts";
import { localTime } from "../src/core/schedule-zone.ts";
import { HOUR, MINUTE } from "../src/core/time.ts";
import { describePlan } from "../src/jobs/describe.ts";
import { laneOf } from "../src/jobs/runs.ts";
import { bench, clock, START } from "./support/scheduling.ts";

describe("reading a schedule", () => {
  const nextThree = (wish, from) => {
    const it = bench();
    clock.now = Date.parse(from ?? "2031-01-06T00:00Z");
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
    clock.now += 10 * MINUTE;
    it.book.act("run", "job");
    const stale = it.draft({ prompt: "water" }, it.book.find("job"));
    expect(it.update({ prompt: "coffee", every: "1.5h" }).plan).toEqual({ ...plan, prompt: "coffee" });
    expect(() => it.book.save(stale)).toThrow("changed meanwhile");
    await it.at(clock.now);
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
    clock.now += HOUR;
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
    expect([prune(clock.now), prune(clock.now + 1)]).toEqual([1, 2]);
  });
});
