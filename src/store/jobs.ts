import type { Plan } from "../core/schedule-plan.ts";
import type { Database, Value } from "./database.ts";

/** A one-off ends `done` or `expired`. A job is `stopped` when its creator has lost access. */
export type JobState = "active" | "paused" | "done" | "expired" | "stopped" | "removed";

export interface Job {
  id: number;
  name: string;
  /** Unset: it was made in the terminal, and is the owner's. */
  creatorId?: string;
  plan: Plan;
  state: JobState;
  /** The first occurrence that has not been consumed. Only an active job has one. */
  nextAt?: number;
  /** The last that has been. */
  consumedUntil: number;
}

interface Row extends Pick<Job, "id" | "name" | "state"> {
  creator_id: string | null;
  plan: string;
  next_at: number | null;
  consumed_until: number;
}

export class Jobs {
  constructor(private readonly db: Database) {}

  add(name: string, creatorId: string | undefined, plan: Plan, nextAt: number | undefined): Job {
    return this.#jobs(
      "INSERT INTO jobs (name, creator_id, plan, next_at) VALUES (?, ?, ?, ?) RETURNING *",
      name,
      creatorId ?? null,
      JSON.stringify(plan),
      nextAt ?? null,
    )[0] as Job;
  }

  save({ id, plan, state, nextAt, consumedUntil }: Job): Job {
    return this.#jobs(
      "UPDATE jobs SET plan = ?, state = ?, next_at = ?, consumed_until = ? WHERE id = ? RETURNING *",
      JSON.stringify(plan),
      state,
      state === "active" ? (nextAt ?? null) : null,
      consumedUntil,
      id,
    )[0] as Job;
  }

  get(id: number): Job | undefined {
    return this.#jobs("SELECT * FROM jobs WHERE id = ?", id)[0];
  }

  named(name: string): Job | undefined {
    return this.#jobs("SELECT * FROM jobs WHERE name = ?", name)[0];
  }

  /** The soonest first. */
  all(): Job[] {
    return this.#jobs("SELECT * FROM jobs ORDER BY next_at NULLS LAST, state <> 'paused', id DESC");
  }

  due(now: number, limit: number): Job[] {
    return this.#jobs("SELECT * FROM jobs WHERE next_at <= ? ORDER BY next_at LIMIT ?", now, limit);
  }

  soonest(): number | undefined {
    return this.db.column<number | null>("SELECT min(next_at) FROM jobs")[0] ?? undefined;
  }

  /** Those that may still fall due. */
  countLive(creatorId?: string): number {
    const rows = "jobs WHERE state IN ('active', 'paused') AND (?1 IS NULL OR creator_id = ?1)";
    return this.db.count(rows, creatorId ?? null);
  }

  remove(id: number): void {
    this.db.run("DELETE FROM jobs WHERE id = ?", id);
  }

  /** A one-off goes with the last of its runs. */
  prune(): number {
    return this.db.run(
      `DELETE FROM jobs WHERE state IN ('done', 'expired')
       AND NOT EXISTS (SELECT 1 FROM job_runs WHERE job_id = jobs.id)`,
    );
  }

  #jobs(sql: string, ...values: Value[]): Job[] {
    return this.db.all<Row>(sql, ...values).map((row) => ({
      id: row.id,
      name: row.name,
      creatorId: row.creator_id ?? undefined,
      plan: JSON.parse(row.plan),
      state: row.state,
      nextAt: row.next_at ?? undefined,
      consumedUntil: row.consumed_until,
    }));
  }
}
