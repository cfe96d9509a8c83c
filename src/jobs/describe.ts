// Jobs as plain text, for the terminal, the model and code blocks in cards.
import { showArgv } from "../core/lark-call.ts";
import { argvOf, effectOf } from "../core/lark-risk.ts";
import { isLate, upcoming } from "../core/schedule.ts";
import { showDuration } from "../core/schedule-input.ts";
import type { Plan } from "../core/schedule-plan.ts";
import { localTime } from "../core/schedule-zone.ts";
import { oneLine } from "../core/text.ts";
import type { Language } from "../core/words.ts";
import type { Run } from "../store/job-runs.ts";
import type { Job } from "../store/jobs.ts";
import type { Draft } from "./book.ts";
import { dueTime, STATES } from "./words.ts";

const LABELS = {
  en: {
    ...{ name: "Name", state: "State", when: "When", zone: "Zone", next: "Next", to: "Posts to", topic: "topic" },
    ...{ catchUp: "Catch-up", timeout: "Time limit", reads: "May read", writes: "May write", sends: "May send to" },
    ...{
      none: "none",
      files: "files in the workspace and allow.folders",
      prompt: "Prompt",
      reminder: "Reminder",
      runs: "Runs",
    },
    ...{ once: "once", every: "every", manual: "manual", late: "late", last: "last run", receipt: "receipt" },
  },
  zh: {
    ...{ name: "名称", state: "状态", when: "时间", zone: "时区", next: "下次", to: "发送到", topic: "话题" },
    ...{ catchUp: "补跑时限", timeout: "运行时限", reads: "可读取", writes: "可写入", sends: "可发送给" },
    ...{ none: "无", files: "工作区和 allow.folders 内的文件", prompt: "任务", reminder: "提醒", runs: "运行记录" },
    ...{ once: "一次", every: "每", manual: "手动", late: "延迟", last: "上次", receipt: "回执" },
  },
};

/** The prompt comes last and is indented, so that nothing in it can pass for another line of the plan. */
export function describePlan({ name, plan, nextAt }: Draft, language: Language): string {
  const labels = LABELS[language];
  const { to, zone, allowance, isReminder } = plan;
  const callsThat = (effect: string): string[] =>
    allowance.calls.filter((call) => effectOf(call) === effect).map((call) => `${showArgv(argvOf(call))} …`);
  const next = upcoming(plan, nextAt, 3).map((time) => localTime(time, zone, language));
  const rows: [label: string, values: string[]][] = [
    [labels.name, [name]],
    [labels.when, [describeSchedule(plan, language)]],
    [labels.zone, [zone]],
    [labels.next, next.length > 0 ? next : [labels.none]],
    [labels.to, [to.thread ? `${to.id}, ${labels.topic} ${to.thread.id}` : to.id]],
    [labels.catchUp, [plan.catchUpMs > 0 ? showDuration(plan.catchUpMs, language) : labels.none]],
    [labels.timeout, isReminder ? [] : [showDuration(plan.timeoutMs, language)]],
    [labels.reads, callsThat("read")],
    [labels.writes, isReminder ? [] : [...callsThat("write"), labels.files]],
    [labels.sends, allowance.targets],
    [isReminder ? labels.reminder : labels.prompt, plan.prompt.split(/\r\n?|\n/)],
  ];
  return rows.flatMap(([label, values]) => labelled(label, values, language)).join("\n");
}

export function describeJob(job: Job, runs: Run[], language: Language): string {
  const labels = LABELS[language];
  const history = runs.flatMap((run) => describeRun(run, language));
  return [
    ...labelled(labels.state, [STATES[job.state][language]], language),
    describePlan(job, language),
    ...labelled(labels.runs, history.length > 0 ? history : [labels.none], language),
  ].join("\n");
}

/** What follows a job's name in a list. */
export function summarise({ state, plan, nextAt }: Job, last: Run | undefined, language: Language): string {
  const labels = LABELS[language];
  return [
    nextAt === undefined ? STATES[state][language] : localTime(nextAt, plan.zone, language),
    ...(last ? [`${labels.last}: ${STATES[last.state][language]}`] : []),
  ].join(" · ");
}

export function describeSchedule({ schedule }: Plan, language: Language): string {
  const labels = LABELS[language];
  if (schedule.kind === "cron") return `cron ${schedule.cron}`;
  return schedule.kind === "at" ? labels.once : `${labels.every} ${showDuration(schedule.everyMs, language)}`;
}

function describeRun(run: Run, language: Language): string[] {
  const labels = LABELS[language];
  const { state, isManual, dueAt, startedAt = dueAt, problem, output, receipts = [] } = run;
  const facts = [
    dueTime(run, language),
    STATES[state][language],
    isManual && labels.manual,
    isLate(dueAt, startedAt) && labels.late,
    receipts.length > 0 && `${labels.receipt} ${receipts.join(" ")}`,
  ];
  const details = [problem?.[language], output].flatMap((text) => (text ? [`  ${oneLine(text, 200)}`] : []));
  return [facts.filter(Boolean).join(" · "), ...details];
}

/** A Chinese character is two columns wide. */
function labelled(label: string, values: string[], language: Language): string[] {
  const gap = " ".repeat(13 - label.length * (language === "zh" ? 2 : 1));
  return values.map((value, index) => (index === 0 ? label + gap : " ".repeat(13)) + value);
}
