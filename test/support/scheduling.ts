// Time, on a virtual clock and a real database.
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { Book } from "../../src/jobs/book.ts";
import { draftOf } from "../../src/jobs/draft.ts";
import { Outcomes } from "../../src/jobs/outcomes.ts";
import { Runner } from "../../src/jobs/runner.ts";
import { laneOf } from "../../src/jobs/runs.ts";
import { Scheduler } from "../../src/jobs/scheduler.ts";
import { openStore } from "../../src/store/store.ts";
import { scratch } from "./files.ts";

export const START = Date.parse("2031-01-06T00:00:00Z");

const realNow = Date.now;
export const clock = { now: START };

/** The jobs' side of a resident, for reminders. What it sends lands in `posted`, and what it tells in `told`. */
export function bench(store = openStore(join(scratch(), "roost.db"))) {
  clock.now = START;
  Date.now = () => clock.now;
  onTestFinished(() => {
    Date.now = realNow;
  });
  store.db.run("PRAGMA synchronous = OFF");
  const [posted, told] = [[], []];
  const identity = { ownerId: "ou_owner" };
  const composer = { say: (_chat, speech) => [speech.en ?? speech("en")], languageOf: () => "en" };
  const courier = {
    post: (to, parts) => parts.map((part) => (to.id === "oc_here" ? posted : told).push(part)),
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
      clock.now = time;
      it.scheduler.tick();
      await it.drain();
    },
  };
  it.restart();
  return it;
}
