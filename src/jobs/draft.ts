import { SetupError } from "../core/errors.ts";
import type { LarkCall } from "../core/lark-call.ts";
import type { Destination } from "../core/message.ts";
import { nextAfter, type Schedule } from "../core/schedule.ts";
import { readDuration, readSchedule, type When } from "../core/schedule-input.ts";
import type { Allowance, Plan } from "../core/schedule-plan.ts";
import { isNamedZone, machineZone, ZONE_RULE } from "../core/schedule-zone.ts";
import { DAY, HOUR, MINUTE, SECOND } from "../core/time.ts";
import type { Job } from "../store/jobs.ts";
import { type Draft, fallsDueAlike } from "./book.ts";

const NAME = /^[\p{L}\p{N}]([\p{L}\p{M}\p{N} ._-]{0,58}[\p{L}\p{M}\p{N}])?$/u;
/** The whole plan must fit the card on which it is approved. */
export const MAX_PROMPT_LENGTH = 8000;
const MAX_ALLOWED = 20;

/** What someone asks for. An update keeps whatever is unset. */
export interface Wish extends When {
  name: string;
  prompt?: string;
  reminder?: boolean;
  tz?: string;
  catchUp?: string;
  timeout?: string;
  to?: Destination;
  calls?: LarkCall[];
  targets?: string[];
}

export interface Drafting {
  before?: Job;
  creatorId?: string;
  /** The profile's. */
  zone?: string;
  /** Who must approve these calls. */
  deciderOf(calls: LarkCall[]): Allowance["decider"];
}

/** Throws a `SetupError` that names what is wrong. */
export function draftOf(wish: Wish, { before, creatorId, zone: usualZone, deciderOf }: Drafting): Draft {
  const now = Date.now();
  const old = before?.plan;
  if (!NAME.test(wish.name))
    throw new SetupError("name must be up to 60 letters and digits, with spaces, dots, - and _ between them.");
  if (wish.tz !== undefined && !isNamedZone(wish.tz)) throw new SetupError(`tz ${ZONE_RULE}.`);
  const zone = wish.tz ?? old?.zone ?? usualZone ?? machineZone();
  const calls = wish.calls ?? old?.allowance.calls ?? [];
  const targets = wish.targets ?? old?.allowance.targets ?? [];
  const plan = checked({
    prompt: wish.prompt?.trim() ?? required(old?.prompt, "a prompt"),
    isReminder: wish.reminder ?? old?.isReminder ?? false,
    schedule: required(anchored(readSchedule(wish, zone, now), old?.schedule), "one of at, cron and every"),
    zone,
    to: required(wish.to ?? old?.to, "a chat"),
    catchUpMs: wish.catchUp === undefined ? (old?.catchUpMs ?? 2 * HOUR) : readDuration("catch-up", wish.catchUp, 0),
    timeoutMs:
      wish.timeout === undefined ? (old?.timeoutMs ?? 10 * MINUTE) : readDuration("timeout", wish.timeout, SECOND, DAY),
    allowance: { calls, targets, decider: deciderOf(calls) },
  });
  const nextAt = before && fallsDueAlike(before.plan, plan) ? before.nextAt : nextAfter(plan, now);
  return { name: before?.name ?? wish.name, creatorId: before ? before.creatorId : creatorId, plan, nextAt, before };
}

/** Naming the same interval again does not move it. */
function anchored(wished: Schedule | undefined, old: Schedule | undefined): Schedule | undefined {
  const isSame = wished?.kind === "every" && old?.kind === "every" && wished.everyMs === old.everyMs;
  return isSame ? old : (wished ?? old);
}

function checked(plan: Plan): Plan {
  const { prompt, isReminder, allowance } = plan;
  const allowed = allowance.calls.length + allowance.targets.length;
  const stray = allowance.targets.find((id) => !/^o[uc]_\w{1,64}$/.test(id));
  if (prompt === "") throw new SetupError("The prompt is empty.");
  if (prompt.length > MAX_PROMPT_LENGTH)
    throw new SetupError(`The prompt is over ${MAX_PROMPT_LENGTH} characters. Let it name a file in the workspace.`);
  if (stray !== undefined) throw new SetupError(`"${stray}" is not a person (ou_…) or a chat (oc_…).`);
  if (allowed > MAX_ALLOWED) throw new SetupError(`A job may have at most ${MAX_ALLOWED} commands and targets.`);
  if (isReminder && allowed > 0)
    throw new SetupError("A reminder only sends its text, and takes no commands or targets.");
  return plan;
}

function required<Value>(value: Value | undefined, what: string): Value {
  if (value === undefined) throw new SetupError(`A job needs ${what}.`);
  return value;
}
