import type { Call, Command, CommandReply } from "../conversation/commands/command.ts";
import { code, paragraphs } from "../core/markdown.ts";
import { inBoth, type Words } from "../core/words.ts";
import type { Store } from "../store/store.ts";
import { ACTIONS, type Book } from "./book.ts";
import { Counter } from "./counter.ts";
import { confirmation, NEEDS_RESIDENT } from "./words.ts";

const USAGE = `[show|${ACTIONS.join("|")} name]`;
const HOW: Words = { en: `Use \`/jobs ${USAGE}\`.`, zh: `用法：\`/jobs ${USAGE}\`。` };

export function jobsCommand(store: Store, book: Book, hearsFeishu: boolean): Command {
  function run({ args, by, message }: Call): CommandReply | Promise<CommandReply> {
    const counter = new Counter(store, book, by, { id: message.chatId, type: message.chatType });
    const [, verb = "list", name = ""] = /^(\S+)\s*(.*)$/s.exec(args) ?? [];
    const action = ACTIONS.find((known) => known === verb);
    if (verb !== "list" && (!name || (!action && verb !== "show"))) return HOW;
    if (action) {
      const job = counter.act(action, name);
      return inBoth((language) =>
        paragraphs(
          `${code(job.name)}: ${confirmation(action, job, language)}`,
          !hearsFeishu && NEEDS_RESIDENT[language],
        ),
      );
    }
    const job = verb === "show" ? counter.find(name) : undefined;
    return import("./cards.ts").then(
      ({ jobCard, jobsCard }): CommandReply =>
        (language) =>
          job ? jobCard(job, counter.runsOf(job), language) : jobsCard(counter, message.chatId, language),
    );
  }

  return {
    name: "jobs",
    usage: USAGE,
    summary: { en: "List and manage reminders and scheduled jobs", zh: "查看和管理提醒与定时任务" },
    role: "member",
    run,
  };
}
