import * as z from "zod";
import type { Settings } from "../../config/settings.ts";
import { bullets, code, paragraphs } from "../../core/markdown.ts";
import { oneLine, parseJson } from "../../core/text.ts";
import { SECOND } from "../../core/time.ts";
import { inBoth, Trouble, type Words } from "../../core/words.ts";
import { readFailure } from "../../lark/cli/failure.ts";
import type { LarkCli } from "../../lark/cli/program.ts";
import type { Command, CommandReply } from "./command.ts";

const TASKS_SHOWN = 5;
const OPEN_TASKS = ["task", "+get-my-tasks", "--complete=false", "--page-limit=1", "--as=user"];

const listing = z.object({
  data: z.object({ items: z.array(z.object({ summary: z.string(), due_at: z.string().optional() })).nullish() }),
});

interface Lark {
  settings: Pick<Settings, "lark">;
  openCli(): Promise<{ cli: LarkCli }>;
}

export function tasksCommand(lark: Lark): Command {
  return {
    name: "tasks",
    summary: { en: "List your open Feishu tasks", zh: "查看你未完成的飞书任务" },
    role: "owner",
    run: ({ message, signal }): CommandReply | Promise<CommandReply> =>
      message.chatType === "direct"
        ? openTasks(lark, signal)
        : { en: "Your tasks are private. Ask in our direct chat.", zh: "任务属于个人信息，请在私聊里查看。" },
  };
}

/** Those that are due first. It costs one call. */
export async function openTasks({ settings, openCli }: Lark, signal: AbortSignal): Promise<Words> {
  if (settings.lark.botOnly)
    throw new Trouble({
      en: "`lark.botOnly` is set, so I cannot read your tasks.",
      zh: "已设置 `lark.botOnly`，无法读取你的任务。",
    });
  const { cli } = await openCli();
  const { stdout, stderr } = await cli.spawn(OPEN_TASKS, { timeout: 20 * SECOND, cancelSignal: signal });
  const listed = listing.safeParse(parseJson(stdout)).data;
  if (!listed) {
    const why = code(readFailure(stderr)?.message ?? (oneLine(stderr) || "no answer"), 120);
    throw new Trouble({
      en: `I cannot read your Feishu tasks (${why}). They need \`lark-cli auth login --domain task\`.`,
      zh: `无法读取你的飞书任务（${why}）。需要先运行 \`lark-cli auth login --domain task\`。`,
    });
  }
  const tasks = (listed.data.items ?? []).toSorted((a, b) => (a.due_at ?? "9").localeCompare(b.due_at ?? "9"));
  if (tasks.length === 0) return { en: "You have no open Feishu tasks.", zh: "你没有未完成的飞书任务。" };
  const lines = tasks
    .slice(0, TASKS_SHOWN)
    .map(({ summary, due_at: due }) => code(summary, 100) + (due ? ` · ${due.slice(0, 10)}` : ""));
  const lead = { en: "**Open Feishu tasks**", zh: "**未完成的飞书任务**" };
  const more = tasks.length > TASKS_SHOWN ? { en: "There are more.", zh: "还有更多。" } : undefined;
  return inBoth((language) => paragraphs(lead[language], bullets(lines), more?.[language]));
}
