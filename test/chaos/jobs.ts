// Jobs in the chaos run. They are added as the command line adds them, whether the resident is alive or not.
import { setTimeout as sleep } from "node:timers/promises";
import { Book } from "../../src/jobs/book.ts";
import { draftOf } from "../../src/jobs/draft.ts";
import { openStore } from "../../src/store/store.ts";
import { read } from "./check.ts";

/** The model knows a prompt by its number, and these are above those of people's messages. */
const FIRST_NUMBER = 1_000_000;
const TASKS = { reminder: 3, short: 2, stream: 2, send: 3, refuse: 1 };
const EACH_ROUND = 4;
const LATEST_MS = 4000;
/** Shorter than a person may ask for, so that occurrences fall before, during and after each kill. */
const INTERVALS_MS = [1000, 2500];

export class Jobs {
  #oneOffs = [];
  #recurring;

  constructor({ tenant }, people, { database }, random) {
    Object.assign(this, { tenant, people, database, random, nextTask: random.deck(TASKS) });
  }

  /** After the last round, it waits for everything to have fallen due. */
  async afterRound(isLast) {
    this.#recurring ??= INTERVALS_MS.map((everyMs, index) =>
      this.#add(`beat${index}x`, "reminder", { kind: "every", everyMs, anchor: Date.now() }),
    );
    for (let added = 0; added < EACH_ROUND; added++) {
      const at = Date.now() + this.random.between(50, LATEST_MS);
      this.#oneOffs.push(this.#add(`job${this.#oneOffs.length}x`, this.nextTask(), { kind: "at", at }));
    }
    if (!isLast) return;
    await sleep(LATEST_MS);
    this.pausedAt = Date.now();
    for (const { name } of this.#recurring) this.#withStore((store) => new Book(store).act("pause", name));
  }

  /** One-offs are judged by what Feishu shows. A recurring job may skip, so its history is held against that. */
  check() {
    const pages = this.tenant.sentByBot.map((message) => ({ ...message, ...read(message, this.tenant) }));
    const showing = (mark) => pages.filter(({ text }) => text.includes(mark));
    const verdicts = this.#oneOffs.map(({ name, number, plan }) => {
      const outcomes = showing(name);
      const effects = pages.filter(({ text }) => text === `e${number}x`);
      const isEarly = [...outcomes, ...effects].some(({ createdAt }) => createdAt < plan.schedule.at);
      return { name, isEarly, isDoubled: outcomes.length > 1 || effects.length > 1, isMissed: outcomes.length === 0 };
    });
    for (const { id, name, plan } of this.#recurring) {
      const { anchor, everyMs } = plan.schedule;
      const runs = this.#withStore(({ jobRuns }) => jobRuns.recent(id, -1));
      const messages = showing(name);
      const runsOf = (message) => runs.filter(({ receipts }) => receipts?.includes(message.id));
      for (let time = anchor + everyMs; time <= this.pausedAt; time += everyMs) {
        const accounts = runs.filter(({ dueAt, dueUntil }) => dueAt <= time && time <= dueUntil);
        const message = messages.find((each) => accounts[0]?.receipts?.includes(each.id));
        const isExcused = ["missed", "cancelled"].includes(accounts[0]?.state);
        const isEarly = message?.createdAt < time;
        verdicts.push({
          name: `${name} ${time}`,
          isEarly,
          isDoubled: accounts.length > 1,
          isMissed: !message && !isExcused,
        });
      }
      verdicts.push({ name, isDoubled: messages.some((message) => runsOf(message).length !== 1) });
    }
    const named = (fault) => verdicts.filter((verdict) => verdict[fault]).map(({ name }) => name);
    return {
      faults: {
        "jobs early": named("isEarly"),
        "jobs doubled": named("isDoubled"),
        "jobs silently missed": named("isMissed"),
      },
      happened: { "job: one-offs": this.#oneOffs.length, "job: recurring runs": showing("beat").length },
    };
  }

  #add(name, task, schedule) {
    const number = FIRST_NUMBER + this.#oneOffs.length;
    const to = { id: this.random.pick([...this.people.direct, ...this.people.groups]).chatId };
    const wish = { name, prompt: `q${number}x ${task}`, reminder: task === "reminder", every: "1h", to };
    const { plan } = draftOf(wish, { deciderOf: () => "owner" });
    const nextAt = schedule.at ?? schedule.anchor + schedule.everyMs;
    return {
      number,
      ...this.#withStore((store) => new Book(store).save({ name, plan: { ...plan, schedule }, nextAt })),
    };
  }

  #withStore(use) {
    const store = openStore(this.database);
    try {
      return use(store);
    } finally {
      store.db.close();
    }
  }
}
