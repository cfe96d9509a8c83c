import { mkdirSync } from "node:fs";
import { findProfile, type Profile } from "../config/profile.ts";
import { SetupError } from "../core/errors.ts";
import { isLate } from "../core/schedule.ts";
import { Trouble } from "../core/words.ts";
import { type Action, Book } from "../jobs/book.ts";
import { describeJob, describeSchedule, summarise } from "../jobs/describe.ts";
import { confirmation } from "../jobs/words.ts";
import { askResident } from "../resident/control.ts";
import type { Run } from "../store/job-runs.ts";
import type { Job } from "../store/jobs.ts";
import { openStore, type Store } from "../store/store.ts";
import { table } from "./table.ts";

const RUNS_SHOWN = 20;

export function list({ json }: { json?: boolean }): Promise<void> {
  return withBook((_book, { jobs, jobRuns }) => {
    const rows = jobs.all().map((job) => ({ job, last: jobRuns.recent(job.id, 1)[0] }));
    if (json)
      return printJson(rows.map(({ job, last }) => ({ ...jobJson(job), lastRun: last ? runJson(last) : null })));
    const cells = rows.map(({ job, last }) => [job.name, describeSchedule(job.plan, "en"), summarise(job, last, "en")]);
    print(table(cells) || "There are no jobs. `roost jobs add` makes one.");
  });
}

export function show(name: string, { json }: { json?: boolean }): Promise<void> {
  return withBook((book, { jobRuns }) => {
    const job = book.find(name);
    const runs = jobRuns.recent(job.id, RUNS_SHOWN);
    if (json) printJson({ ...jobJson(job), runs: runs.map(runJson) });
    else print(describeJob(job, runs, "en"));
  });
}

export function act(action: Action, name: string): Promise<void> {
  return withBook((book) => print(`${name}: ${confirmation(action, book.act(action, name), "en")}.`));
}

export function purge(name: string): Promise<void> {
  return withBook((book) => {
    book.purge(name);
    print(`${name}: deleted, with its history.`);
  });
}

/** Works on the database itself, and then has the resident look at it, if there is one. */
export async function withBook(
  work: (book: Book, store: Store, profile: Profile) => void | Promise<void>,
): Promise<void> {
  const profile = findProfile(process.env);
  mkdirSync(profile.folder, { recursive: true, mode: 0o700 });
  const store = openStore(profile.database);
  try {
    await work(new Book(store), store, profile);
  } catch (error) {
    throw error instanceof Trouble ? new SetupError(error.message) : error;
  } finally {
    store.db.close();
  }
  if (!(await askResident(profile, "jobs")))
    console.error("Roost is not running, and nothing fires until it is. Start it with `roost start`.");
}

/** Prompts and outputs come from chats and models, and must not steer the terminal. */
export function print(text: string): void {
  console.log(text.replace(/(?![\n\t])[\p{Cc}\p{Bidi_Control}]/gu, "\ufffd"));
}

function printJson(value: unknown): void {
  console.log(JSON.stringify(value, null, 2));
}

function jobJson({ name, state, creatorId, nextAt, plan }: Job): object {
  return { name, state, creatorId: creatorId ?? null, nextAt: nextAt ?? null, ...plan };
}

function runJson(run: Run): object {
  const { state, isManual, dueAt, dueUntil, startedAt, finishedAt, output, problem, receipts = [] } = run;
  const times = { dueAt, dueUntil, startedAt, finishedAt, isLate: isLate(dueAt, startedAt ?? dueAt) };
  return { state, isManual, ...times, output, problem: problem?.en, receipts };
}
