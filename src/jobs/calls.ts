import { join } from "node:path";
import { split } from "shlex";
import { lowestAccess } from "../core/access.ts";
import { messageOf, SetupError } from "../core/errors.ts";
import { type LarkCall, parseCall, showArgv } from "../core/lark-call.ts";
import { commandWords } from "../core/lark-command.ts";
import { decideLark, type LarkRules } from "../core/lark-guard.ts";
import { argvOf, objectionTo, objectionToCall } from "../core/lark-risk.ts";
import { type Allowance, canBePlanned, MAX_ACCESS } from "../core/schedule-plan.ts";
import { lookUp } from "../tools/lark/catalogue.ts";
import type { LarkSetup } from "../tools/lark/setup.ts";

const MAX_LINE_LENGTH = 1000;

export type Catalogue = Pick<LarkSetup, "run" | "version" | "cacheFolder">;

/** Reads a plan's commands as the guard will, so that a slip shows now and not when the job runs. */
export async function readCalls(lines: string[], catalogue: Catalogue, signal: AbortSignal): Promise<LarkCall[]> {
  const calls: LarkCall[] = [];
  for (const line of lines) {
    if (line.length > MAX_LINE_LENGTH) throw new SetupError(`A command is over ${MAX_LINE_LENGTH} characters.`);
    try {
      calls.push(await readCall(split(line.replace(/^\s*lark-cli\s/, "")), catalogue, signal));
    } catch (error) {
      throw new SetupError(`Cannot approve "${line}": ${messageOf(error)}`);
    }
  }
  return calls;
}

/** Whoever would be asked about the calls one by one must approve the plan. One that would be refused is, now. */
export function deciderOf(calls: LarkCall[], rules: LarkRules): Allowance["decider"] {
  const deciders = calls.map((call) => {
    const verdict = decideLark(call, { ...rules, access: lowestAccess(rules.access, MAX_ACCESS) });
    if (verdict.verdict === "refuse")
      throw new SetupError(`Cannot approve "${showArgv(argvOf(call))}": ${verdict.reason}.`);
    return verdict.verdict === "ask" ? verdict.decider : "admin";
  });
  return deciders.includes("owner") ? "owner" : "admin";
}

async function readCall(args: string[], catalogue: Catalogue, signal: AbortSignal): Promise<LarkCall> {
  const words = commandWords(args);
  const objection = objectionTo(words.join(" "));
  if (objection) throw new Error(`${objection}.`);
  const { command } = await lookUp(words, catalogue.run, join(catalogue.cacheFolder, catalogue.version), signal);
  if (command.isGroup) throw new Error("it does not name a command of lark-cli.");
  const call = parseCall(command, args.slice(command.words.length));
  const reason = objectionToCall(call);
  if (reason) throw new Error(`${reason}.`);
  if (!canBePlanned(call)) throw new Error("a call of this kind is confirmed each time, and cannot be approved ahead.");
  return call;
}
