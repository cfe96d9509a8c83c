// Jobs as plain text, for the terminal, the model and code blocks in cards.
import { showArgv } from "../core/lark-call.ts";
import { argvOf, effectOf } from "../core/lark-risk.ts";
import { isLate, upcoming } from "../core/schedule.ts";
import { showDuration } from "../core/schedule-input.ts";
import type { Plan } from "../core/schedule-plan.ts";
import { localTime } from "../core/schedule-zone.ts";
import { oneLine } from "../core/text.ts";
import type { Language, Words } from "../core/words.ts";
import type { Run } from "../store/job-runs.ts";
import type { Job } from "../store/jobs.ts";
import type { Draft } from "./book.ts";
import { dueTime, STATES } from "./words.ts";

const LABELS = {
  name: { en: "Name", zh: "名称" },
  state: { en: "State", zh: "状态" },
  when: { en: "When", zh: "时间" },
  zone: { en: "Zone", zh: "时区" },
  next: { en: "Next", zh: "下次" },
  to: { en: "Posts to", zh: "发送到" },
  topic: { en: "topic", zh: "话题" },
  catchUp: { en: "Catch-up", zh: "补跑时限" },
  timeout: { en: "Time limit", zh: "运行时限" },
  reads: { en: "May read", zh: "可读取" },
  writes: { en: "May write", zh: "可写入" },
  sends: { en: "May send to", zh: "可发送给" },
  none: { en: "none", zh: "无" },
  files: { en: "files in the workspace and allow.folders", zh: "工作区和 allow.folders 内的文件" },
  prompt: { en: "Prompt", zh: "任务" },
  reminder: { en: "Reminder", zh: "提醒" },
  runs: { en: "Runs", zh: "运行记录" },
  once: { en: "once", zh: "一次" },
  every: { en: "every", zh: "每" },
  manual: { en: "manual", zh: "手动" },
  late: { en: "late", zh: "延迟" },
  last: { en: "last run", zh: "上次" },
  receipt: { en: "receipt", zh: "回执" },
} satisfies Record<string, Words>;
const LABEL_WIDTH = 13;

/** The prompt comes last and is indented, so that nothing in it can pass for another line of the plan. */
export function describePlan({ name, plan, nextAt }: Draft, language: Language): string {
  const { to, zone, allowance, isReminder } = plan;
  const callsThat = (effect: string): string[] =>
    allowance.calls.filter((call) => effectOf(call) === effect).map((call) => `${showArgv(argvOf(call))} …`);
  const next = upcoming(plan, nextAt, 3).map((time) => localTime(time, zone, language));
  const rows: [label: Words, values: string[]][] = [
    [LABELS.name, [name]],
    [LABELS.when, [describeSchedule(plan, language)]],
    [LABELS.zone, [zone]],
    [LABELS.next, next.length > 0 ? next : [LABELS.none[language]]],
    [LABELS.to, [to.thread ? `${to.id}, ${LABELS.topic[language]} ${to.thread.id}` : to.id]],
    [LABELS.catchUp, [plan.catchUpMs > 0 ? showDuration(plan.catchUpMs, language) : LABELS.none[language]]],
    [LABELS.timeout, isReminder ? [] : [showDuration(plan.timeoutMs, language)]],
    [LABELS.reads, callsThat("read")],
    [LABELS.writes, isReminder ? [] : [...callsThat("write"), LABELS.files[language]]],
    [LABELS.sends, allowance.targets],
    [isReminder ? LABELS.reminder : LABELS.prompt, plan.prompt.split(/\r\n?|\n/)],
  ];
  return rows.flatMap(([label, values]) => labelled(label, values, language)).join("\n");
}

export function describeJob(job: Job, runs: Run[], language: Language): string {
  const history = runs.flatMap((run) => describeRun(run, language));
  return [
    ...labelled(LABELS.state, [STATES[job.state][language]], language),
    describePlan(job, language),
    ...labelled(LABELS.runs, history.length > 0 ? history : [LABELS.none[language]], language),
  ].join("\n");
}

/** What follows a job's name in a list. */
export function summarise({ state, plan, nextAt }: Job, last: Run | undefined, language: Language): string {
  return [
    nextAt === undefined ? STATES[state][language] : localTime(nextAt, plan.zone, language),
    ...(last ? [`${LABELS.last[language]}: ${STATES[last.state][language]}`] : []),
  ].join(" · ");
}

export function describeSchedule({ schedule }: Plan, language: Language): string {
  if (schedule.kind === "cron") return `cron ${schedule.cron}`;
  return schedule.kind === "at"
    ? LABELS.once[language]
    : `${LABELS.every[language]} ${showDuration(schedule.everyMs, language)}`;
}

function describeRun(run: Run, language: Language): string[] {
  const { state, isManual, dueAt, startedAt = dueAt, problem, output, receipts = [] } = run;
  const facts = [
    dueTime(run, language),
    STATES[state][language],
    isManual && LABELS.manual[language],
    isLate(dueAt, startedAt) && LABELS.late[language],
    receipts.length > 0 && `${LABELS.receipt[language]} ${receipts.join(" ")}`,
  ];
  const details = [problem?.[language], output].flatMap((text) => (text ? [`  ${oneLine(text, 200)}`] : []));
  return [facts.filter(Boolean).join(" · "), ...details];
}

/** A Chinese character is two columns wide. */
function labelled(words: Words, values: string[], language: Language): string[] {
  const label = words[language];
  const gap = " ".repeat(LABEL_WIDTH - label.length * (language === "zh" ? 2 : 1));
  return values.map((value, index) => (index === 0 ? label + gap : " ".repeat(LABEL_WIDTH)) + value);
}
