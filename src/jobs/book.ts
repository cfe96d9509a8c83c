import { isDeepStrictEqual } from "node:util";
import { code } from "../core/markdown.ts";
import { decideDue, nextAfter, type Timing } from "../core/schedule.ts";
import type { Plan } from "../core/schedule-plan.ts";
import { Trouble, type Words } from "../core/words.ts";
import type { Job, JobState } from "../store/jobs.ts";
import type { Store } from "../store/store.ts";
import { dropWaiting, endRun, recordMissed } from "./runs.ts";
import { PROBLEMS, STATES } from "./words.ts";

const MAX_JOBS = 5000;
const MAX_JOBS_EACH = 200;

export const ACTIONS = ["pause", "resume", "run", "cancel", "rm"] as const;
export type Action = (typeof ACTIONS)[number];

/** A plan that has yet to be approved. */
export interface Draft {
  name: string;
  creatorId?: string;
  plan: Plan;
  /** The first run that is shown with it. */
  nextAt?: number;
  /** The job that it changes, as that was. */
  before?: Job;
}

/** Every change to a job, from the chat or the terminal. Each is one transaction, and needs no resident. */
export class Book {
  constructor(
    private readonly store: Store,
    private readonly onChange: () => void = (): void => undefined,
  ) {}

  find(name: string): Job {
    const job = this.store.jobs.named(name);
    if (!job) throw new Trouble(noSuchJob(name));
    return job;
  }

  /** Throws if the draft could not be saved, so that nobody is asked in vain. */
  check({ name, creatorId, before }: Draft): void {
    const { jobs } = this.store;
    const present = jobs.named(name);
    if (before) {
      if (present?.id !== before.id || !isDeepStrictEqual(present.plan, before.plan))
        throw refusal(name, "has been changed meanwhile, so look at it again", "已被修改，请重新查看");
      if (present.state === "removed") throw wrongState(present);
    } else if (present?.state === "removed")
      throw refusal(name, "was removed, and keeps its name until `roost jobs rm --purge`", "已删除，但名称仍被占用");
    else if (present) throw refusal(name, "exists already. Update it, or choose another name", "已存在");
    if (present?.state === "active" || present?.state === "paused") return;
    if (jobs.countLive() >= MAX_JOBS || (creatorId && jobs.countLive(creatorId) >= MAX_JOBS_EACH))
      throw refusal(name, `is one too many: ${MAX_JOBS} in all, and ${MAX_JOBS_EACH} a person`, "超出了数量上限");
  }

  save(draft: Draft): Job {
    const { name, creatorId, plan, before } = draft;
    return this.#change(() => {
      this.check(draft);
      if (!before) return this.store.jobs.add(name, creatorId, plan, draft.nextAt);
      const job = this.find(name);
      if (fallsDueAlike(job.plan, plan)) return this.store.jobs.save({ ...job, plan });
      this.#forgo(job);
      const state = job.state === "done" || job.state === "expired" ? "active" : job.state;
      // The old schedule may have fallen due while the new one awaited approval, and that time must not run twice.
      const unspent = job.consumedUntil > before.consumedUntil ? nextAfter(plan, job.consumedUntil) : undefined;
      const nextAt = draft.nextAt && Math.max(draft.nextAt, unspent ?? 0);
      return this.store.jobs.save({ ...job, plan, state, nextAt, consumedUntil: 0 });
    });
  }

  /** Returns the job as it then is. */
  act(action: Action, name: string): Job {
    return this.#change(() => {
      const job = this.find(name);
      if (job.state === "removed" && action !== "rm") throw wrongState(job);
      return {
        pause: (): Job => this.#pause(job),
        resume: (): Job => this.#resume(job),
        run: (): Job => this.#run(job),
        cancel: (): Job => this.#cancel(job),
        rm: (): Job => this.#remove(job),
      }[action]();
    });
  }

  purge(name: string): void {
    this.#change(() => {
      const { id } = this.#remove(this.find(name));
      this.store.jobRuns.purge(id);
      this.store.jobs.remove(id);
    });
  }

  #pause(job: Job): Job {
    expectState(job, "active", "paused");
    return this.store.jobs.save({ ...this.#forgo(job), state: "paused" });
  }

  #resume(job: Job): Job {
    if (job.state === "active") return job;
    expectState(job, "paused", "stopped");
    const { plan, consumedUntil } = job;
    const nextAt = nextAfter(plan, Math.max(Date.now(), consumedUntil));
    const passed = nextAt === undefined ? nextAfter(plan, consumedUntil) : undefined;
    if (passed) recordMissed(this.store, job, { from: passed, until: passed }, PROBLEMS.changed);
    return this.store.jobs.save({ ...job, state: nextAt === undefined ? "expired" : "active", nextAt });
  }

  #run(job: Job): Job {
    this.#expectIdle(job);
    this.store.jobRuns.add(job, { state: "asked", dueAt: Date.now(), isManual: true });
    return job;
  }

  #cancel(job: Job): Job {
    const runs = this.store.jobRuns.active(job.id);
    if (runs.length === 0) throw refusal(job.name, "has no run in progress", "没有正在进行的运行");
    for (const run of runs) endRun(this.store, run, "cancelled");
    return job;
  }

  #remove(job: Job): Job {
    this.#expectIdle(job);
    return this.store.jobs.save({ ...this.#forgo(job), state: "removed" });
  }

  /** What has fallen due and not begun will now never run, and the history says so. */
  #forgo(job: Job): Job {
    const { plan, nextAt } = job;
    dropWaiting(this.store, job, "cancelled", PROBLEMS.changed);
    if (nextAt === undefined || nextAt > Date.now()) return job;
    const { latest } = decideDue(plan, nextAt, Date.now());
    recordMissed(this.store, job, { from: nextAt, until: latest }, PROBLEMS.changed);
    return { ...job, consumedUntil: latest };
  }

  #expectIdle({ id, name }: Job): void {
    if (this.store.jobRuns.active(id).length > 0)
      throw refusal(name, "has a run in progress. Wait for it, or cancel it", "正在运行，请等它结束或先取消");
  }

  #change<Result>(work: () => Result): Result {
    const result = this.store.db.transaction(work);
    this.onChange();
    return result;
  }
}

/** Only a cron expression depends on its zone. */
export function fallsDueAlike(one: Timing, other: Timing): boolean {
  return isDeepStrictEqual(one.schedule, other.schedule) && (one.schedule.kind !== "cron" || one.zone === other.zone);
}

export function noSuchJob(name: string): Words {
  return { en: `There is no job ${code(name, 60)}.`, zh: `没有名为 ${code(name, 60)} 的定时任务。` };
}

function expectState(job: Job, ...states: JobState[]): void {
  if (!states.includes(job.state)) throw wrongState(job);
}

function wrongState({ name, state }: Job): Trouble {
  return refusal(name, `is ${STATES[state].en}`, STATES[state].zh);
}

function refusal(name: string, en: string, zh: string): Trouble {
  return new Trouble({ en: `The job ${code(name)} ${en}.`, zh: `定时任务 ${code(name)} ${zh}。` });
}
