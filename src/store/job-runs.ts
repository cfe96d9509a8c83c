import { conversationOf } from "../core/message.ts";
import type { Plan } from "../core/schedule-plan.ts";
import type { Words } from "../core/words.ts";
import type { Database, Value } from "./database.ts";
import type { Job } from "./jobs.ts";

export type Outcome = "sending" | "delivered" | "silent" | "failed" | "cancelled" | "missed";

/** An `asked` run has no inbox row yet. */
export type RunState = "asked" | "waiting" | "running" | Outcome;

export interface Run {
  id: number;
  jobId: number;
  /** The job's, when the run fell due. */
  plan: Plan;
  state: RunState;
  isManual: boolean;
  /** One `missed` run stands for every occurrence from `dueAt` to `dueUntil`. */
  dueAt: number;
  dueUntil: number;
  createdAt: number;
  startedAt?: number;
  finishedAt?: number;
  session?: string;
  output?: string;
  problem?: Words;
  /** The first and the last of its entries in the outbox. */
  parts?: [first: number, last: number];
  /** The platform's ids for the messages that have arrived. */
  receipts?: string[];
}

type Row = Pick<Run, "id" | "state"> & { job_id: number; details: string };

const ACTIVE = "state IN ('asked', 'waiting', 'running')";

export class JobRuns {
  constructor(private readonly db: Database) {}

  add({ id, plan }: Job, run: Pick<Run, "state" | "dueAt"> & Partial<Run>): Run {
    const { state, ...details } = { plan, isManual: false, dueUntil: run.dueAt, createdAt: Date.now(), ...run };
    return this.#runs(
      "INSERT INTO job_runs (job_id, conversation, state, finished_at, details) VALUES (?, ?, ?, ?, ?) RETURNING *",
      id,
      conversationOf(plan.to),
      state,
      details.finishedAt ?? null,
      JSON.stringify(details),
    )[0] as Run;
  }

  save(run: Run): Run {
    const { id, jobId: _, state, ...details } = run;
    this.db.run(
      "UPDATE job_runs SET state = ?, finished_at = ?, last_part = ?, details = ? WHERE id = ?",
      state,
      run.finishedAt ?? null,
      state === "sending" ? (run.parts?.[1] ?? null) : null,
      JSON.stringify(details),
      id,
    );
    return run;
  }

  get(id: number): Run | undefined {
    return this.#runs("SELECT * FROM job_runs WHERE id = ?", id)[0];
  }

  asked(): Run[] {
    return this.#runs("SELECT * FROM job_runs WHERE state = 'asked' ORDER BY id");
  }

  active(jobId: number): Run[] {
    return this.#runs(`SELECT * FROM job_runs WHERE ${ACTIVE} AND job_id = ? ORDER BY id`, jobId);
  }

  /** The newest first. */
  recent(jobId: number, limit: number): Run[] {
    return this.#runs("SELECT * FROM job_runs WHERE job_id = ? ORDER BY id DESC LIMIT ?", jobId, limit);
  }

  /** The run whose result is on its way in this entry of the outbox. */
  sending(part: number): Run | undefined {
    const [run] = this.#runs("SELECT * FROM job_runs WHERE last_part >= ? ORDER BY last_part LIMIT 1", part);
    return run?.parts && run.parts[0] <= part ? run : undefined;
  }

  /** The newest first. */
  reportedIn(conversation: string, since: number, limit: number): Run[] {
    return this.#runs(
      `SELECT * FROM job_runs WHERE conversation = ? AND finished_at > ? AND state IN ('sending', 'delivered', 'failed')
       ORDER BY finished_at DESC LIMIT ?`,
      conversation,
      since,
      limit,
    );
  }

  purge(jobId: number): void {
    this.#delete("job_id = ?", jobId);
  }

  prune(finishedBefore: number): number {
    return this.#delete("finished_at < ? AND state <> 'sending'", finishedBefore);
  }

  /** A run's session goes with it, since nobody can return to that. */
  #delete(where: string, value: Value): number {
    const sessions = `(SELECT details ->> 'session' FROM job_runs WHERE ${where})`;
    return this.db.transaction(() => {
      this.db.run(`DELETE FROM turns WHERE session IN ${sessions}`, value);
      this.db.run(`DELETE FROM summaries WHERE session IN ${sessions}`, value);
      this.db.run(`DELETE FROM notes WHERE scope GLOB 'handles *' AND substr(scope, 9, 12) IN ${sessions}`, value);
      this.db.run(`DELETE FROM sessions WHERE substr(id, 1, 12) IN ${sessions}`, value);
      return this.db.run(`DELETE FROM job_runs WHERE ${where}`, value);
    });
  }

  #runs(sql: string, ...values: Value[]): Run[] {
    return this.db
      .all<Row>(sql, ...values)
      .map(({ id, job_id, state, details }) => ({ ...JSON.parse(details), id, jobId: job_id, state }));
  }
}
