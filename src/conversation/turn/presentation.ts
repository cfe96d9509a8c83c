// How a run is shown.
import type { Settings } from "../../config/settings.ts";
import type { View } from "../../core/channel.ts";
import { paragraphs } from "../../core/markdown.ts";
import type { RunView, ToolStep, Usage } from "../../core/run.ts";
import { oneLine } from "../../core/text.ts";
import type { Language, Words } from "../../core/words.ts";

const MAX_STEPS_SHOWN = 100;
const MARKS = { running: "⏳", done: "✓", failed: "✗" };

export type Detail = Settings["reply"]["process"];

const WORKING: Words = { en: "Working…", zh: "处理中…" };
const AWAITING: Words = { en: "Waiting for an approval or an answer", zh: "正在等待批准或回答" };
const STOP: Words = { en: "Stop", zh: "停止" };

export const ENDINGS: Record<"completed" | "stopped" | "failed", Words> = {
  completed: { en: "Done.", zh: "已完成。" },
  stopped: { en: "Stopped.", zh: "已停止。" },
  failed: { en: "Not finished.", zh: "未完成。" },
};

export const FINISHED_ABOVE: Words = {
  en: "Finished. The answer is in the card above.",
  zh: "已完成，回答在上面的卡片里。",
};

export function failure(reason: Words): Words {
  return { en: `⚠️ I could not finish this: ${reason.en}`, zh: `⚠️ 这条消息没能处理完：${reason.zh}` };
}

export function placeholder(language: Language): View {
  return { markdown: WORKING[language], buttons: [{ label: STOP[language], command: "/stop" }] };
}

export function inProgress(run: RunView, detail: Detail, isWaiting: boolean, language: Language): View {
  const waiting = placeholder(language);
  return {
    ...waiting,
    markdown: run.text.trim() || waiting.markdown,
    steps: stepsOf(run, detail, language),
    footer: isWaiting ? AWAITING[language] : undefined,
  };
}

/** Notices come first, since an unclosed code fence would swallow what follows it. */
export function answerText({ notices, text }: RunView, language: Language, problem?: Words): string {
  const warnings = new Set(notices.map((notice) => `⚠️ ${notice[language]}`));
  return paragraphs(...warnings, problem?.[language], text.trim());
}

export function stepsOf({ steps, end }: RunView, detail: Detail, language: Language): View["steps"] {
  if (detail === "off" || steps.length === 0) return undefined;
  const count = { en: steps.length === 1 ? "1 step" : `${steps.length} steps`, zh: `${steps.length} 个步骤` }[language];
  const running = end ? undefined : steps.findLast(({ status }) => status === "running");
  return {
    title: running ? `${count} · ${running.name}` : count,
    lines: steps
      .slice(-MAX_STEPS_SHOWN)
      .map((step) => stepLine(end && step.status === "running" ? { ...step, status: "failed" } : step, detail)),
  };
}

export function footer({ usage, end, text }: RunView, elapsedMs: number, language: Language): string {
  const ending = end && end.outcome !== "completed" && text.trim() && ENDINGS[end.outcome][language];
  return [ending, usage?.model, duration(elapsedMs)[language], usage && tokens(usage)].filter(Boolean).join(" · ");
}

function stepLine({ name, subject, status, output }: ToolStep, detail: Detail): string {
  const line = `${MARKS[status]} ${name} ${oneLine(subject, detail === "brief" ? 60 : 300)}`;
  return detail === "detailed" && output ? `${line}\n    ${oneLine(output, 300)}` : line;
}

function duration(ms: number): Words {
  const [minutes, seconds] = [Math.floor(ms / 60_000), Math.floor(ms / 1000) % 60];
  if (minutes > 0) return { en: `${minutes} min ${seconds} s`, zh: `${minutes} 分 ${seconds} 秒` };
  return { en: `${(ms / 1000).toFixed(1)} s`, zh: `${(ms / 1000).toFixed(1)} 秒` };
}

function tokens({ inputTokens, outputTokens, isEstimate }: Usage): string {
  const short = (count: number): string => (count < 1000 ? String(count) : `${(count / 1000).toFixed(1)}k`);
  return `${isEstimate ? "≈ " : ""}↑${short(inputTokens)} ↓${short(outputTokens)} tokens`;
}
