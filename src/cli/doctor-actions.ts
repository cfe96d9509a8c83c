import { styleText } from "node:util";
import { type Finding, MARKS } from "../core/finding.ts";
import { type ExamineOptions, examine } from "../doctor/examine.ts";

const COLOURS = { ok: "green", off: "gray", warn: "yellow", fail: "red" } as const;

export async function doctor({ json, ...options }: ExamineOptions & { json?: boolean }): Promise<void> {
  const findings = await examine(process.env, options);
  const count = (wanted: Finding["state"]): number => findings.filter(({ state }) => state === wanted).length;
  const [faults, warnings] = [count("fail"), count("warn")];
  if (faults > 0) process.exitCode = 1;
  if (json) return console.log(JSON.stringify({ ok: faults === 0, findings }, null, 2));

  // The worst comes last, next to the prompt.
  const sorted = Object.keys(MARKS).flatMap((wanted) => findings.filter(({ state }) => state === wanted));
  for (const { state, text, fix, link } of sorted) {
    const mark = process.stdout.hasColors?.() ? styleText(COLOURS[state], MARKS[state]) : MARKS[state];
    console.log([`${mark} ${text}`, fix, link].filter(Boolean).join("\n    "));
  }
  const summary = {
    en: `${faults} to fix (${MARKS.fail}), ${warnings} to look at (${MARKS.warn}), ${count("off")} optional (${MARKS.off}).`,
    zh: `${faults} 项必须修复（${MARKS.fail}），${warnings} 项需要留意（${MARKS.warn}），${count("off")} 项可选（${MARKS.off}）。`,
  };
  console.log(`\n${summary[options.language]}`);
}
