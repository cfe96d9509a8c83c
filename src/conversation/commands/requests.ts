import { ranksAs } from "../../core/access.ts";
import { chosenOption } from "../../core/ask.ts";
import { pause } from "../../core/time.ts";
import { Trouble, type Words } from "../../core/words.ts";
import { DECISIONS, type Decision } from "../requests/cards.ts";
import { answer, decide, type Requests } from "../requests/requests.ts";
import type { Call, Command, CommandReply } from "./command.ts";

/** A card can be seen a moment before its receipt is in. */
const RECEIPT_WAIT_MS = 2000;

const NOT_PENDING: Words = {
  en: "No such request is waiting. It may have been decided, or have expired.",
  zh: "没有这样的待处理请求，它可能已被处理或已过期。",
};
const NOT_YOURS: Words = { en: "This request is not yours to decide.", zh: "你无权处理这个请求。" };
const NEEDS_CODE: Words = {
  en: "Add the code from the card, so that it is clear which request you mean.",
  zh: "请带上卡片上的代码，以便确认是哪一个请求。",
};

export function requestCommands(requests: Requests): Command[] {
  /** Without a code, the sender must have been able to see the one request that there is. */
  async function ruleOnTheOnly(call: Call, wish: Decision): Promise<CommandReply> {
    const shown = requests.shownWith(call.message);
    const [request] = shown;
    if (!request) throw new Trouble(NOT_PENDING);
    const shownAt = shown.length === 1 && (await Promise.race([request.shownAt, pause(RECEIPT_WAIT_MS, call.signal)]));
    if (!shownAt || shownAt >= call.message.sentAt) throw new Trouble(NEEDS_CODE);
    return rule(call, request.code, wish);
  }

  function rule(call: Call, code: string, wish: Decision): CommandReply | Promise<CommandReply> {
    if (!code) return ruleOnTheOnly(call, wish);
    const request = requests.find(code);
    if (!request?.approval) throw new Trouble(NOT_PENDING);
    const isOwnToDeny = wish === "denied" && request.starter.id === call.by.id;
    if (!ranksAs(call.by.role, request.approval.decider) && !isOwnToDeny) throw new Trouble(NOT_YOURS);
    const decision = decide(request, wish);
    return call.message.pressedOn ? undefined : DECISIONS[decision];
  }

  return [
    {
      name: "approve",
      usage: "[code] [session]",
      summary: { en: "Allow a request", zh: "允许一个请求" },
      role: "member",
      run(call): CommandReply | Promise<CommandReply> {
        const code = call.args.replace(/\bsession$/i, "");
        return rule(call, code.trim(), code === call.args ? "once" : "session");
      },
    },
    {
      name: "deny",
      usage: "[code]",
      summary: { en: "Deny a request", zh: "拒绝一个请求" },
      role: "member",
      run: (call): CommandReply | Promise<CommandReply> => rule(call, call.args, "denied"),
    },
    {
      name: "answer",
      usage: "code text",
      isUnlisted: true,
      summary: { en: "Answer a question; a plain reply does the same", zh: "回答一个问题；直接回复也可以" },
      role: "member",
      run({ args, by, message }): CommandReply {
        const [, code = "", text = ""] = /^(\S+)\s+(.+)$/s.exec(args) ?? [];
        const request = requests.find(code);
        if (!request?.question) throw new Trouble(NOT_PENDING);
        if (request.starter.id !== by.id) throw new Trouble(NOT_YOURS);
        answer(request, chosenOption(request.question, text, message.pressedOn !== undefined));
        return undefined;
      },
    },
  ];
}
