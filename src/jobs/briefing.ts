// What models are told about runs.
import { material } from "../conversation/prepare/material.ts";
import { showArgv } from "../core/lark-call.ts";
import { argvOf } from "../core/lark-risk.ts";
import { paragraphs } from "../core/markdown.ts";
import { quoteName } from "../core/quoting.ts";
import { localTime } from "../core/schedule-zone.ts";
import { clip } from "../core/text.ts";
import type { Run } from "../store/job-runs.ts";

/** A word and not a tool, so that every agent can use it. */
const SILENCE = "NOTHING_TO_REPORT";
const ENDS_IN_SILENCE = new RegExp(`(^|\\n)\\W{0,9}${SILENCE}\\W{0,9}$`);
const RECAP_LENGTH = 4000;

export function briefing(name: string, { plan, dueAt }: Run): string {
  const { calls, targets } = plan.allowance;
  const approved = [...calls.map((call) => showArgv(argvOf(call))), ...targets.map((id) => `sending to ${id}`)];
  return paragraphs(
    [
      `[This is a run of the scheduled job ${quoteName(name)}, due ${localTime(dueAt, plan.zone, "en")} (${plan.zone}).`,
      "Nobody is watching. Do the task now; your answer is posted to the chat.",
      `If there is nothing worth saying, answer only ${SILENCE}.`,
      `Approved in Feishu: ${approved.join("; ") || "nothing else"}.]`,
    ].join(" "),
    plan.prompt,
  );
}

export function isSilence(answer: string): boolean {
  return ENDS_IN_SILENCE.test(answer.trim());
}

/** A run's result, for the agent of the conversation that it went to. */
export function recap(name: string, { plan, dueAt, state, output, problem }: Run): string {
  const source = `The scheduled job ${quoteName(name)}, due ${localTime(dueAt, plan.zone, "en")},`;
  return state === "failed"
    ? material(`${source} failed`, problem?.en ?? "")
    : material(`${source} posted this here in your name`, clip(output ?? "", RECAP_LENGTH));
}
