import type { LiveSettings } from "../config/live-settings.ts";
import type { Errand, Errands, Reports } from "../conversation/errand.ts";
import type { People } from "../conversation/people.ts";
import { Seats } from "../conversation/seats.ts";
import type { Person } from "../core/access.ts";
import { isWithinWindow } from "../core/schedule.ts";
import { pause, SECOND } from "../core/time.ts";
import type { Accepted } from "../store/inbox.ts";
import type { Run } from "../store/job-runs.ts";
import type { Job } from "../store/jobs.ts";
import { recap } from "./briefing.ts";
import { type ErrandOptions, JobErrand } from "./errand.ts";
import { endRun } from "./runs.ts";
import type { Scheduler } from "./scheduler.ts";
import { PROBLEMS } from "./words.ts";

const MAX_RECAPS = 5;
const SEEN = "reports seen";
/** Below what one chat takes, and a quarter of the app's sends, so that a burst leaves room for answers. */
const REMINDERS_A_SECOND = 4;

type Perform = (row: Accepted, errand: Errand) => Promise<void>;

export interface RunnerOptions extends ErrandOptions {
  settings: LiveSettings;
  people: People;
  scheduler: Scheduler;
  /** Ends a coding agent's process, which would otherwise wait for a next turn that never comes. */
  release(row: Accepted): Promise<unknown>;
  signal: AbortSignal;
}

/** Decides, when the dispatcher comes to a run's row, whether and how it runs. */
export class Runner implements Errands {
  /** Apart from those of chat, so that neither waits for the other. */
  readonly #seats: Seats;
  readonly #reminders = new Seats(() => REMINDERS_A_SECOND);
  readonly #running = new Set<JobErrand>();

  constructor(private readonly options: RunnerOptions) {
    this.#seats = new Seats(() => options.settings.in().jobs.concurrency);
  }

  async attend(queue: () => Accepted[], perform: Perform): Promise<void> {
    const [row] = queue();
    if (!row) return;
    const isReminder = this.#isReminder(row);
    const seats = isReminder ? this.#reminders : this.#seats;
    await seats.during(row.message.chatId, async () => {
      // The wait may have been long, and the row replaced by one of a changed plan.
      const [next] = queue();
      if (!next || this.#isReminder(next) !== isReminder) return;
      await this.#take(next, perform);
      if (isReminder && seats.isFull) await pause(SECOND, this.options.signal);
    });
  }

  interrupted(row: Accepted): void {
    const { store, outcomes } = this.options;
    store.db.transaction(() => {
      const run = this.#runOf(row);
      if (run?.state === "running") outcomes.fail(run, PROBLEMS.interrupted);
      else store.inbox.finish([row]);
    });
  }

  reportsFor(conversation: string, { role }: Person): Reports {
    const { jobs, jobRuns, cursors, sessions, notes } = this.options.store;
    const session = sessions.currentFor(conversation, role);
    const since = notes.get<number>(SEEN, session.id) ?? session.readUntil;
    // A failure is told to the creator alone.
    const wasShown = ({ state, plan }: Run): boolean =>
      state !== "failed" || cursors.get(plan.to.id)?.chatType === "direct";
    const runs = jobRuns.reportedIn(conversation, since, MAX_RECAPS).filter(wasShown);
    const until = runs[0]?.finishedAt;
    return {
      text: runs.reduce((later, run) => `${recap(jobs.get(run.jobId)?.name ?? "", run)}\n\n${later}`, ""),
      markSeen(): void {
        if (until) notes.set(SEEN, session.id, until);
      },
    };
  }

  stopCancelled(): void {
    for (const errand of this.#running) if (errand.isCancelled) errand.stop();
  }

  async #take(row: Accepted, perform: Perform): Promise<void> {
    const { store, signal } = this.options;
    const begun = store.db.transaction(() => this.#begin(row));
    if (!begun) return;
    const { job, run } = begun;
    const errand = new JobErrand(job.name, run, row.message, this.options);
    const timer = setTimeout(() => errand.stop(), run.plan.timeoutMs);
    this.#running.add(errand);
    await perform(row, errand).finally(() => {
      clearTimeout(timer);
      this.#running.delete(errand);
    });
    // The chat's agent may be the reason why the run failed.
    if (!signal.aborted) await this.options.release(row).catch(() => undefined);
  }

  /** Returns nothing if the run has ended without a turn. */
  #begin(row: Accepted): { job: Job; run: Run } | undefined {
    const { store, people, scheduler, outcomes } = this.options;
    const now = Date.now();
    const run = this.#runOf(row);
    const job = run && store.jobs.get(run.jobId);
    if (!run || !job || run.finishedAt !== undefined) store.inbox.finish([row]);
    else if (!people.roleOf(row.message)) outcomes.stopForAccess(run);
    else if (!run.isManual && isOvertaken(run, job, now)) endRun(store, run, "missed", { problem: PROBLEMS.overtaken });
    else if (!run.isManual && !isWithinWindow(run.plan, run.dueAt, now) && scheduler.wasAwaySince(run.createdAt))
      outcomes.miss(run);
    else if (run.plan.isReminder) outcomes.deliver({ ...run, startedAt: now }, { markdown: run.plan.prompt });
    else {
      // A turn that starts again after a crash goes on in the session that it had.
      const session = run.session ?? store.sessions.begin(row.conversation, now).id;
      return { job, run: store.jobRuns.save({ ...run, state: "running", startedAt: now, session }) };
    }
    return undefined;
  }

  #isReminder(row: Accepted): boolean {
    return this.#runOf(row)?.plan.isReminder ?? false;
  }

  #runOf({ message }: Accepted): Run | undefined {
    return this.options.store.jobRuns.get(message.errand?.id ?? 0);
  }
}

function isOvertaken({ dueAt }: Run, { consumedUntil, nextAt }: Job, now: number): boolean {
  return consumedUntil > dueAt || (nextAt !== undefined && nextAt <= now);
}
