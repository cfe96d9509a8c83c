import { EventEmitter } from "node:events";
import type { Identity } from "../core/admission.ts";
import { decideDue } from "../core/schedule.ts";
import { SECOND } from "../core/time.ts";
import type { Words } from "../core/words.ts";
import type { Run } from "../store/job-runs.ts";
import type { Job } from "../store/jobs.ts";
import type { Store } from "../store/store.ts";
import { dropWaiting, enqueue, laneOf, recordMissed } from "./runs.ts";
import { missedNotice, PROBLEMS } from "./words.ts";

/** Timers stand still during sleep, so none is trusted for longer than this. */
const TICK_MS = SECOND;
/** Ticks that are this far apart had sleep between them. */
const SLEEP_MS = 30 * SECOND;
/** Chat gets its turn between batches. */
const BATCH = 50;

export interface SchedulerOptions {
  store: Store;
  identity: Identity;
  tell(personId: string, words: Words): void;
}

/** Turns what has fallen due into inbox rows. `queued` names the lane of each; `tick` follows every look at the store. */
export class Scheduler extends EventEmitter<{ queued: [lane: string]; tick: [] }> {
  #timer: NodeJS.Timeout | undefined;
  #tickedAt = 0;
  #awakeSince = 0;

  constructor(private readonly options: SchedulerOptions) {
    super();
  }

  /** Not before the owner is known. */
  start(until: AbortSignal): void {
    if (until.aborted) return;
    until.addEventListener("abort", () => {
      clearTimeout(this.#timer);
      this.#timer = undefined;
    });
    this.#tickAfter(0);
  }

  /** Looks at the store without waiting for the next tick. */
  wake(): void {
    if (this.#timer) this.#tickAfter(0);
  }

  /** Whether Roost has been asleep or down at some point after `time`. */
  wasAwaySince(time: number): boolean {
    return time < this.#awakeSince || Date.now() - this.#tickedAt > SLEEP_MS;
  }

  /** An occurrence is consumed in the transaction that queues it, so that it can be neither lost nor repeated. */
  tick(): void {
    const { db, jobs, jobRuns } = this.options.store;
    const now = Date.now();
    if (now - this.#tickedAt > SLEEP_MS) this.#awakeSince = now;
    this.#tickedAt = now;
    if (jobs.due(now, 1).length > 0 || jobRuns.asked().length > 0) {
      db.transaction(() => {
        this.#tellOfMissed(jobs.due(now, BATCH).flatMap((job) => this.#consume(job, now)));
        for (const run of jobRuns.asked()) this.#queue(run);
      });
    }
    this.emit("tick");
  }

  #tickAfter(ms: number): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      this.tick();
      const soonest = this.options.store.jobs.soonest() ?? Number.POSITIVE_INFINITY;
      this.#tickAfter(Math.max(0, Math.min(TICK_MS, soonest - Date.now())));
    }, ms);
  }

  /** Returns what the creator must be told of. A late run speaks for those before it. */
  #consume(before: Job, now: number): { job: Job; run: Run }[] {
    const { store } = this.options;
    const { latest, shouldRun, missed, nextAt } = decideDue(before.plan, before.nextAt as number, now);
    const state = nextAt !== undefined ? "active" : shouldRun ? "done" : "expired";
    const job = store.jobs.save({ ...before, state, nextAt, consumedUntil: latest });
    dropWaiting(store, job, "missed", PROBLEMS.overtaken);
    const run = missed && recordMissed(store, job, missed, PROBLEMS.away);
    if (shouldRun) store.jobRuns.add(job, { state: "asked", dueAt: latest });
    return run && !shouldRun ? [{ job, run }] : [];
  }

  #queue(run: Run): void {
    const { store } = this.options;
    const job = store.jobs.get(run.jobId) as Job;
    enqueue(store, job, run, creatorOf(job, this.options.identity));
    this.emit("queued", laneOf(job.id));
  }

  #tellOfMissed(missed: { job: Job; run: Run }[]): void {
    const { identity, tell } = this.options;
    for (const personId of new Set(missed.map(({ job }) => creatorOf(job, identity))))
      tell(personId, missedNotice(missed.filter(({ job }) => creatorOf(job, identity) === personId)));
  }
}

export function creatorOf({ creatorId }: Job, { ownerId }: Identity): string {
  return creatorId ?? ownerId ?? "";
}
