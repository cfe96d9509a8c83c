// A run's way into and out of the inbox. Call these inside a transaction.
import type { Incoming } from "../core/message.ts";
import type { Due } from "../core/schedule.ts";
import type { Words } from "../core/words.ts";
import type { Outcome, Run } from "../store/job-runs.ts";
import type { Job } from "../store/jobs.ts";
import type { Store } from "../store/store.ts";
import { briefing } from "./briefing.ts";

/** A lane for each job, so that its runs never overlap and never hold up a chat. */
export function laneOf(jobId: number): string {
  return `job.${jobId}`;
}

/** The row reads as a message from the job's creator, in the place where the job reports. */
export function enqueue(store: Store, { name }: Job, run: Run, creatorId: string): void {
  const { id: chatId, thread } = run.plan.to;
  const message: Incoming = {
    id: `run.${run.id}`,
    errand: { id: run.id, replyTo: thread?.replyTo },
    chatId,
    threadId: thread?.id,
    chatType: store.cursors.get(chatId)?.chatType ?? "group",
    senderId: creatorId,
    sentAt: Date.now(),
    text: briefing(name, run),
    fromBot: false,
    mentions: [],
    resources: [],
  };
  store.inbox.add(message, "waiting", undefined, laneOf(run.jobId));
  store.jobRuns.save({ ...run, state: "waiting" });
}

export function endRun({ inbox, jobRuns }: Store, run: Run, state: Outcome, details: Partial<Run> = {}): Run {
  const rows = (["waiting", "running"] as const).flatMap((each) => inbox.queue(laneOf(run.jobId), each));
  inbox.finish(rows.filter(({ message }) => message.errand?.id === run.id));
  return jobRuns.save({ ...run, ...details, state, finishedAt: Date.now() });
}

/** Ends the runs that the schedule has queued and that have not begun. */
export function dropWaiting(store: Store, job: Job, state: Outcome, problem: Words): void {
  for (const run of store.jobRuns.active(job.id)) {
    if (run.state !== "running" && !run.isManual) endRun(store, run, state, { problem });
  }
}

export function recordMissed(store: Store, job: Job, { from, until }: NonNullable<Due["missed"]>, problem: Words): Run {
  return store.jobRuns.add(job, { state: "missed", dueAt: from, dueUntil: until, finishedAt: Date.now(), problem });
}
