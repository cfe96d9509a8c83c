import { bullets, code, paragraphs } from "../core/markdown.ts";
import { localTime } from "../core/schedule-zone.ts";
import { inBoth, type Language, type Words } from "../core/words.ts";
import type { Run, RunState } from "../store/job-runs.ts";
import type { Job, JobState } from "../store/jobs.ts";
import type { Action } from "./book.ts";

const MAX_MISSED_SHOWN = 20;

export const STATES: Record<JobState | RunState, Words> = {
  active: { en: "active", zh: "已启用" },
  paused: { en: "paused", zh: "已暂停" },
  done: { en: "done", zh: "已结束" },
  expired: { en: "expired", zh: "已过期" },
  stopped: { en: "stopped", zh: "已停用" },
  removed: { en: "removed", zh: "已删除" },
  asked: { en: "waiting", zh: "排队中" },
  waiting: { en: "waiting", zh: "排队中" },
  running: { en: "running", zh: "运行中" },
  sending: { en: "sending", zh: "发送中" },
  delivered: { en: "delivered", zh: "已送达" },
  silent: { en: "nothing to say", zh: "无需汇报" },
  failed: { en: "failed", zh: "失败" },
  cancelled: { en: "cancelled", zh: "已取消" },
  missed: { en: "missed", zh: "已错过" },
};

export const PROBLEMS = {
  away: { en: "Roost was asleep or not running", zh: "Roost 当时处于休眠或未运行" },
  overtaken: { en: "the next run fell due first", zh: "还没开始，下一次就已到期" },
  changed: { en: "the job was paused or changed first", zh: "还没开始，任务就被暂停或修改了" },
  interrupted: {
    en: "it was interrupted, and may have done part of its work, so I have not started it again",
    zh: "运行被中断，可能已经做了一部分，所以没有自动重做",
  },
  accessGone: {
    en: "its creator no longer has access, so the job has stopped",
    zh: "创建者已没有使用权限，任务已停用",
  },
  refused: { en: "Feishu refused a message that it sent", zh: "它发出的一条消息被飞书拒收" },
  timedOut: { en: "it reached its time limit", zh: "运行时间达到了上限" },
} satisfies Record<string, Words>;

/** Said by a terminal's own core, which has no scheduler. */
export const NEEDS_RESIDENT: Words = {
  en: "Nothing fires unless Roost is running. `roost start` starts it.",
  zh: "只有 Roost 在运行时任务才会触发。可以用 `roost start` 启动。",
};

const DONE: Record<Exclude<Action, "resume">, Words> = {
  pause: { en: "paused", zh: "已暂停" },
  run: { en: "a run is queued", zh: "已排入一次运行" },
  cancel: { en: "its run is cancelled", zh: "本次运行已取消" },
  rm: { en: "removed; its history is kept", zh: "已删除，运行记录仍会保留" },
};

/** What follows a job's name once something has been done to it. */
export function confirmation(action: Action | "save", { state, plan, nextAt }: Job, language: Language): string {
  if (action !== "resume" && action !== "save") return DONE[action][language];
  if (nextAt === undefined) return STATES[state][language];
  const time = localTime(nextAt, plan.zone, language);
  return { en: `next run ${time}`, zh: `下次运行：${time}` }[language];
}

export function undelivered(reason: string): Words {
  return { en: `its result could not be delivered: ${reason}`, zh: `结果未能送达：${reason}` };
}

export function dueTime({ plan, dueAt, dueUntil }: Run, language: Language): string {
  return [...new Set([dueAt, dueUntil])].map((time) => localTime(time, plan.zone, language)).join(" – ");
}

export function failureNotice({ name }: Job, run: Run): Words {
  return {
    en: `⚠️ The job ${code(name)}, due ${dueTime(run, "en")}, failed: ${run.problem?.en}`,
    zh: `⚠️ 定时任务 ${code(name)}（${dueTime(run, "zh")}）失败：${run.problem?.zh}`,
  };
}

export function missedNotice(missed: { job: Job; run: Run }[]): Words {
  const lead = {
    en: "⚠️ Roost was asleep or not running, and it is now too late for these jobs. `/jobs run <name>` runs one anyway.",
    zh: "⚠️ Roost 当时处于休眠或未运行，以下定时任务已来不及补跑。如果仍然需要，请发送 `/jobs run <名称>`。",
  };
  const others = missed.length - MAX_MISSED_SHOWN;
  return inBoth((language) => {
    const lines = missed.slice(0, MAX_MISSED_SHOWN).map(({ job, run }) => {
      const fate = STATES[job.state === "expired" ? "expired" : "missed"][language];
      return `${code(job.name)} · ${dueTime(run, language)} · ${fate}`;
    });
    const rest = others > 0 && { en: `And ${others} more.`, zh: `另有 ${others} 个。` }[language];
    return paragraphs(lead[language], bullets(lines), rest);
  });
}
