import type { Roster } from "../agents/roster.ts";
import type { Command } from "../conversation/commands/command.ts";
import type { Places } from "../conversation/places.ts";
import { Book } from "../jobs/book.ts";
import { jobsCommand } from "../jobs/command.ts";
import { Outcomes, type OutcomesOptions } from "../jobs/outcomes.ts";
import { Runner, type RunnerOptions } from "../jobs/runner.ts";
import { Scheduler } from "../jobs/scheduler.ts";
import { scheduleTool } from "../jobs/tool.ts";
import type { Accepted } from "../store/inbox.ts";
import type { Tool } from "../tools/tool.ts";
import type { Setup } from "./setup.ts";
import { openCatalogue } from "./toolkit.ts";

export interface Jobs {
  scheduler: Scheduler;
  errands: Runner;
  tool: Tool;
  command: Command;
}

interface JobsOptions extends Omit<RunnerOptions, "scheduler" | "outcomes" | "release">, Pick<OutcomesOptions, "log"> {
  places: Places;
  roster: Roster;
  hearsFeishu: boolean;
}

export function buildJobs(setup: Setup, around: JobsOptions): Jobs {
  const { store, settings, people, courier, places, roster, hearsFeishu, signal } = around;
  const { identity } = people;
  const scheduler = new Scheduler({ store, identity, tell: (id, words): void => void courier.say({ id }, words) });
  const outcomes = new Outcomes({ ...around, identity, mask: setup.mask });
  const release = async ({ conversation, message: { chatId, senderId } }: Accepted): Promise<boolean> =>
    roster.release(places.of({ conversation, chatId }, { id: senderId, role: "member" }, signal).place);
  const errands = new Runner({ ...around, scheduler, outcomes, release });
  const book = new Book(store, () => scheduler.wake());
  scheduler.on("tick", () => errands.stopCancelled());
  courier.on("finished", (part, problem) => outcomes.noteDelivery(part, problem));
  return {
    scheduler,
    errands,
    tool: scheduleTool({ store, book, settings, identity, hearsFeishu, openCatalogue: () => openCatalogue(setup) }),
    command: jobsCommand(store, book, hearsFeishu),
  };
}
