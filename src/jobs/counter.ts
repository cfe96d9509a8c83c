import { type Person, type Role, ranksAs } from "../core/access.ts";
import type { ChatType } from "../core/message.ts";
import { isTerminal } from "../core/terminal.ts";
import { Trouble } from "../core/words.ts";
import type { Run } from "../store/job-runs.ts";
import type { Job } from "../store/jobs.ts";
import type { Store } from "../store/store.ts";
import { type Action, type Book, noSuchJob } from "./book.ts";

const RUNS_SHOWN = 10;

/** Who may do this to someone else's job. Nobody may change its plan, which runs with its creator's rights. */
const FOR_OTHERS: Record<Action, Role> = {
  pause: "admin",
  cancel: "admin",
  rm: "admin",
  resume: "owner",
  run: "owner",
};

const NOT_YOURS = { en: "That is someone else's job.", zh: "这是别人的定时任务，你无权这样操作。" };

/** The jobs as one person sees them from one chat, whether through `/jobs` or through the agent. */
export class Counter {
  constructor(
    private readonly store: Store,
    private readonly book: Book,
    private readonly by: Person,
    private readonly chat: { id: string; type: ChatType },
  ) {}

  list(): Job[] {
    return this.store.jobs.all().filter((job) => job.state !== "removed" && this.#sees(job));
  }

  find(name: string): Job {
    const job = this.book.find(name);
    if (!this.#sees(job)) throw new Trouble(noSuchJob(name));
    return job;
  }

  findOwn(name: string): Job {
    const job = this.find(name);
    if (!this.#owns(job)) throw new Trouble(NOT_YOURS);
    return job;
  }

  /** A group reads no more of a run than it was sent. Why one failed is told to the creator alone. */
  runsOf({ id }: Job, limit: number = RUNS_SHOWN): Run[] {
    const isOpen = ({ state, plan }: Run): boolean =>
      this.chat.type === "direct" || (state !== "failed" && plan.to.id === this.chat.id);
    return this.store.jobRuns
      .recent(id, limit)
      .map((run) => (isOpen(run) ? run : { ...run, problem: undefined, output: undefined }));
  }

  act(action: Action, name: string): Job {
    if (!this.#owns(this.find(name)) && !ranksAs(this.by.role, FOR_OTHERS[action])) throw new Trouble(NOT_YOURS);
    return this.book.act(action, name);
  }

  /** A group is shown only its own jobs, since everyone there reads the answer. */
  #sees(job: Job): boolean {
    if (job.plan.to.id === this.chat.id) return true;
    return this.chat.type === "direct" && (this.by.role === "owner" || this.#owns(job));
  }

  /** A terminal may do all that `roost jobs` may. */
  #owns({ creatorId }: Job): boolean {
    if (isTerminal(this.by.id)) return true;
    return creatorId === undefined ? this.by.role === "owner" : creatorId === this.by.id;
  }
}
