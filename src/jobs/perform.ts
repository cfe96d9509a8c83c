import type { LiveSettings } from "../config/live-settings.ts";
import type { Identity } from "../core/admission.ts";
import type { Destination } from "../core/message.ts";
import type { Allowance } from "../core/schedule-plan.ts";
import { isTerminal } from "../core/terminal.ts";
import type { Job } from "../store/jobs.ts";
import type { Store } from "../store/store.ts";
import { enforce, type ToolContext } from "../tools/tool.ts";
import type { Book } from "./book.ts";
import { type Catalogue, deciderOf, readCalls } from "./calls.ts";
import { Counter } from "./counter.ts";
import { describeJob, describePlan, describeSchedule, summarise } from "./describe.ts";
import { draftOf } from "./draft.ts";
import type { ScheduleArgs } from "./tool.ts";
import { confirmation } from "./words.ts";

const TITLES = {
  add: { en: "Schedule this?", zh: "要创建这个定时任务吗？" },
  update: { en: "Change the job to this?", zh: "要把定时任务改成这样吗？" },
};

export interface ScheduleSetup {
  store: Store;
  book: Book;
  settings: LiveSettings;
  identity: Identity;
  /** False in a terminal's own core. */
  hearsFeishu: boolean;
  openCatalogue(): Promise<Catalogue>;
}

/** One call of the `schedule` tool. */
export async function perform(given: ScheduleArgs, context: ToolContext, setup: ScheduleSetup): Promise<string> {
  // Models fill arguments that they do not need with empty strings.
  const args = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== "")) as ScheduleArgs;
  const { action, name } = args;
  const counter = new Counter(setup.store, setup.book, context.starter, context.chat);
  if (action === "list") {
    const line = (job: Job): string =>
      `${job.name} · ${describeSchedule(job.plan, "en")} · ${summarise(job, counter.runsOf(job, 1)[0], "en")}`;
    return counter.list().map(line).join("\n") || "There are no jobs here.";
  }
  if (!name) throw new Error(`${action} needs a name.`);
  if (action === "show") {
    const job = counter.find(name);
    return describeJob(job, counter.runsOf(job), "en");
  }
  if (action !== "add" && action !== "update")
    return `${name}: ${confirmation(action, counter.act(action, name), "en")}.`;
  const job = await propose({ ...args, name }, action === "update" ? counter.findOwn(name) : undefined, context, setup);
  return `Saved. ${job.name}: ${confirmation("save", job, "en")} (${job.plan.zone}).`;
}

async function propose(
  { lark, catch_up: catchUp, ...args }: ScheduleArgs & { name: string },
  before: Job | undefined,
  context: ToolContext,
  { store, book, settings, identity, openCatalogue }: ScheduleSetup,
): Promise<Job> {
  const { starter, replyTo, signal } = context;
  const to =
    before?.plan.to ?? (isTerminal(replyTo.id) ? ownersChat(store, identity) : { ...replyTo, cause: undefined });
  // A job that is changed from another chat still runs under the rules of its own.
  const rules = {
    starter,
    chat: { id: to.id, type: before ? (store.cursors.get(to.id)?.chatType ?? "group") : context.chat.type },
    access: settings.access(to.id, starter.role),
    botOnly: settings.configured.lark.botOnly,
  };
  const draft = draftOf(
    {
      ...args,
      catchUp,
      to,
      calls: lark && (lark.length > 0 ? await readCalls(lark, await openCatalogue(), signal) : []),
    },
    {
      before,
      creatorId: isTerminal(starter.id) ? undefined : starter.id,
      zone: settings.in(to.id).jobs.zone,
      deciderOf: (calls): Allowance["decider"] => deciderOf(calls, rules),
    },
  );
  book.check(draft);
  const title = TITLES[before ? "update" : "add"];
  const detail = describePlan(draft, settings.language(context.chat.id));
  await enforce({ verdict: "ask", title, detail, decider: draft.plan.allowance.decider }, context);
  return book.save(draft);
}

/** A terminal is seldom open when its job falls due. Its own core may not know who the owner is. */
function ownersChat({ projects }: Store, { ownerId }: Identity): Destination {
  const [id, another] = ownerId ? [projects.directChatOf(ownerId)] : projects.directChats();
  if (id && !another) return { id };
  throw new Error(
    "Nothing was saved. A job made in a terminal reports to the owner's direct chat in Feishu, which is not known. " +
      "The user can run `roost start` and message the bot once, or use `roost jobs add --chat`.",
  );
}
