import type { Button, View } from "../core/channel.ts";
import { code, codeBlock, paragraphs } from "../core/markdown.ts";
import type { Language, Words } from "../core/words.ts";
import type { Run } from "../store/job-runs.ts";
import type { Job } from "../store/jobs.ts";
import type { Action } from "./book.ts";
import type { Counter } from "./counter.ts";
import { describeJob, describeSchedule, summarise } from "./describe.ts";

const JOBS_SHOWN = 20;

const BUTTONS: Record<Action, Words> = {
  run: { en: "Run now", zh: "立即运行" },
  cancel: { en: "Cancel the run", zh: "取消本次运行" },
  pause: { en: "Pause", zh: "暂停" },
  resume: { en: "Resume", zh: "恢复" },
  rm: { en: "Remove", zh: "删除" },
};

const NONE: Words = {
  en: "There are none here. Tell me what to do and when, such as “remind me at 19:30 to call home”.",
  zh: "这里还没有定时任务。直接告诉我时间和内容即可，例如“19:30 提醒我给家里打电话”。",
};

export function jobsCard(counter: Counter, chatId: string, language: Language): View {
  const all = counter.list();
  const jobs = all.slice(0, JOBS_SHOWN);
  const others = all.length - jobs.length;
  const line = (job: Job, index: number): string => {
    const summary = summarise(job, counter.runsOf(job, 1)[0], language);
    return `${index + 1}. ${code(job.name)} · ${code(describeSchedule(job.plan, language))} · ${summary}`;
  };
  return {
    title: { en: "Jobs", zh: "定时任务" }[language],
    markdown: paragraphs(
      jobs.map(line).join("\n") || NONE[language],
      others > 0 && { en: `And ${others} more.`, zh: `另有 ${others} 个。` }[language],
    ),
    buttons: jobs.map(({ name }, index) => ({ label: `${index + 1}. ${name}`, command: `/jobs show ${name}` })),
    footer: {
      en: `/jobs show <name> opens one. This chat is ${chatId}`,
      zh: `发送 /jobs show <名称> 查看详情。当前会话：${chatId}`,
    }[language],
  };
}

export function jobCard(job: Job, runs: Run[], language: Language): View {
  const buttons = actionsOn(job, runs).map(
    (action): Button => ({
      label: BUTTONS[action][language],
      command: `/jobs ${action} ${job.name}`,
      style: action === "rm" ? "danger" : undefined,
    }),
  );
  return {
    title: `⏰ ${job.name}`,
    markdown: codeBlock(describeJob(job, runs, language)),
    buttons,
    footer: buttons.map(({ command }) => command).join(" · ") || undefined,
  };
}

function actionsOn({ state }: Job, runs: Run[]): Action[] {
  if (state === "removed") return [];
  const toggle: Action[] = state === "active" ? ["pause"] : state === "paused" || state === "stopped" ? ["resume"] : [];
  return runs.some(({ finishedAt }) => finishedAt === undefined) ? ["cancel", ...toggle] : ["run", ...toggle, "rm"];
}
