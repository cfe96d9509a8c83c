import { type AccessLevel, ALLOW, ranksAs, type Verdict } from "./access.ts";
import type { Approval } from "./ask.ts";
import { type LarkCall, showArgv, valuesOf } from "./lark-call.ts";
import { worksOnFolder } from "./lark-references.ts";
import { argvOf, effectOf, isManual, targetOf } from "./lark-risk.ts";
import type { Destination } from "./message.ts";
import type { Timing } from "./schedule.ts";

/** At `full` the shell has no sandbox, and could run lark-cli behind the guard's back. */
export const MAX_ACCESS: AccessLevel = "workspace";

/** All that is approved when a job is made or changed. */
export interface Plan extends Timing {
  prompt: string;
  /** The prompt is sent as it stands, and no model is called. */
  isReminder: boolean;
  to: Destination;
  timeoutMs: number;
  allowance: Allowance;
}

/** What a run may do in Feishu without asking. */
export interface Allowance {
  /** Each stands for the calls of its command, under its identity, that have the flags it names. */
  calls: LarkCall[];
  /** Other chats and people that may be sent to. */
  targets: string[];
  /** The lowest role that could approve it. */
  decider: Approval["decider"];
}

const OUTSIDE_THE_PLAN = {
  en: "Run this Feishu command, which is not in the plan?",
  zh: "要执行这条计划之外的飞书命令吗？",
};

/** Narrows the `usual` verdict on a call. The plan's approval stands in for a question, and never for a refusal. */
export function decideUnattended(call: LarkCall, usual: Verdict, { calls, decider }: Allowance): Verdict {
  if (usual.verdict === "refuse" || isManual(call.name)) return usual;
  const isPlanned = canBePlanned(call) && calls.some((approved) => covers(approved, call));
  if (usual.verdict === "ask") return isPlanned && ranksAs(decider, usual.decider) ? ALLOW : usual;
  if (isPlanned) return ALLOW;
  return { verdict: "ask", title: OUTSIDE_THE_PLAN, detail: showArgv(argvOf(call)), decider: "admin" };
}

/** The rest are confirmed one by one, or have a target that a file decides. */
export function canBePlanned(call: LarkCall): boolean {
  return effectOf(call) !== "grave" && !worksOnFolder(call) && targetOf(call) !== undefined;
}

/** A read may add any flag. A write may add only content, since any other flag could lead it elsewhere. */
function covers(approved: LarkCall, call: LarkCall): boolean {
  const agree = (read: (each: LarkCall) => unknown): boolean =>
    JSON.stringify(read(approved)) === JSON.stringify(read(call));
  return (
    agree(({ name, operands, identity }) => [name, operands, identity]) &&
    approved.flags.every(({ name }) => agree((each) => valuesOf(each, name))) &&
    (effectOf(call) === "read" || agree(targetOf))
  );
}
