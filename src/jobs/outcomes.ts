import type { Composer } from "../conversation/delivery/composer.ts";
import type { Courier } from "../conversation/delivery/courier.ts";
import type { Identity } from "../core/admission.ts";
import type { Part, View } from "../core/channel.ts";
import type { Log } from "../core/log.ts";
import { paragraphs } from "../core/markdown.ts";
import { isLate } from "../core/schedule.ts";
import type { Mask } from "../core/secrets.ts";
import { clip } from "../core/text.ts";
import { inBoth, type Language, type Words } from "../core/words.ts";
import type { Run } from "../store/job-runs.ts";
import type { Job } from "../store/jobs.ts";
import type { Store } from "../store/store.ts";
import { endRun } from "./runs.ts";
import { creatorOf } from "./scheduler.ts";
import { dueTime, failureNotice, missedNotice, PROBLEMS, undelivered } from "./words.ts";

const KEPT_LENGTH = 20_000;

export interface Result {
  /** Empty, if there is nothing more to say. */
  markdown: string;
  pictures?: Part[];
  /** What the run's tools have already sent to the chat. */
  sent?: string[];
  /** The outbox entries of each of those messages that had not arrived when its tool returned. */
  queued?: number[][];
}

export interface OutcomesOptions {
  store: Store;
  identity: Identity;
  composer: Composer;
  courier: Courier;
  mask: Mask;
  log: Log;
}

/** The ways in which a run ends. Each stores the ending and what is said of it in its caller's transaction. */
export class Outcomes {
  constructor(private readonly options: OutcomesOptions) {}

  deliver(run: Run, { markdown, pictures = [], sent = [], queued = [] }: Result): void {
    const { store, composer, courier, mask } = this.options;
    const { to } = run.plan;
    const card = (language: Language): View => {
      const [title, footer] = [`⏰ ${this.#jobOf(run).name}`, lateness(run)?.[language]];
      // A comment has no footer.
      return to.commenter ? { title, markdown: paragraphs(markdown, footer) } : { title, markdown, footer };
    };
    const ids = courier.post(to, [...(markdown ? composer.say(to.id, card) : []), ...pictures]);
    const output = clip(mask(paragraphs(...sent, markdown)), KEPT_LENGTH);
    const stateOf = (id: number): string | undefined => store.outbox.get(id)?.state;
    if (queued.flat().some((id) => stateOf(id) === "failed")) {
      this.fail(run, PROBLEMS.refused, output);
      return;
    }
    // A chat's messages go out in order, so the last that is on its way stands for them all.
    const awaited = ids.length > 0 ? ids : (queued.findLast((each) => each.map(stateOf).includes("pending")) ?? []);
    const [first] = awaited;
    const receipts = awaited.flatMap((id) => store.outbox.get(id)?.messageId ?? []);
    if (first === undefined) endRun(store, run, sent.length > 0 ? "delivered" : "silent", { output });
    else endRun(store, run, "sending", { output, parts: [first, awaited.at(-1) ?? first], receipts });
  }

  /** Hears of every entry that leaves the outbox. */
  noteDelivery(part: number, problem?: string): void {
    const { jobRuns, outbox } = this.options.store;
    const run = jobRuns.sending(part);
    if (!run?.parts) return;
    const [first, last] = run.parts;
    const receipts = [...(run.receipts ?? []), outbox.get(part)?.messageId ?? []].flat();
    if (problem !== undefined) this.fail(run, undelivered(problem));
    else jobRuns.save({ ...run, receipts, state: receipts.length > last - first ? "delivered" : "sending" });
  }

  fail(run: Run, reason: Words, output: string | undefined = run.output): void {
    const { store, mask, log } = this.options;
    const job = this.#jobOf(run);
    const problem = inBoth((language) => mask(reason[language]));
    const failed = endRun(store, run, "failed", { problem, output: output && clip(mask(output), KEPT_LENGTH) });
    log.warn({ job: job.name, error: problem.en }, "job failed");
    this.#tellCreator(job, run, failureNotice(job, failed));
  }

  /** It was queued in time, but Roost then slept or stopped. */
  miss(run: Run): void {
    const { store } = this.options;
    const found = this.#jobOf(run);
    const job = found.state === "done" ? store.jobs.save({ ...found, state: "expired" }) : found;
    endRun(store, run, "missed", { problem: PROBLEMS.away });
    this.#tellCreator(job, run, missedNotice([{ job, run }]));
  }

  stopForAccess(run: Run): void {
    const { store, courier, identity } = this.options;
    const job = store.jobs.save({ ...this.#jobOf(run), state: "stopped" });
    const failed = endRun(store, run, "failed", { problem: PROBLEMS.accessGone });
    for (const id of [creatorOf(job, identity), identity.ownerId ?? ""])
      courier.say({ id }, failureNotice(job, failed));
  }

  /** In their direct chat, since the job's own chat may be the trouble. If that is closed, the job's chat hears so. */
  #tellCreator(job: Job, { plan }: Run, words: Words): void {
    const { composer, courier, identity } = this.options;
    courier.post({ id: creatorOf(job, identity) }, composer.say(plan.to.id, words), { reportTo: plan.to });
  }

  #jobOf({ jobId }: Run): Job {
    return this.options.store.jobs.get(jobId) as Job;
  }
}

function lateness(run: Run): Words | undefined {
  if (!isLate(run.dueAt, run.startedAt ?? run.dueAt)) return undefined;
  return { en: `Late: this was due ${dueTime(run, "en")}`, zh: `已延迟：原定于 ${dueTime(run, "zh")}` };
}
