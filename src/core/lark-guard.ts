import { type AccessLevel, ALLOW, type Person, type Verdict } from "./access.ts";
import type { Approval } from "./ask.ts";
import { type LarkCall, showArgv, valuesOf } from "./lark-call.ts";
import { worksOnFolder } from "./lark-references.ts";
import { argvOf, effectOf, isManual, isSelfReport, objectionToCall, targetOf } from "./lark-risk.ts";
import type { ChatType } from "./message.ts";
import { verbatim, type Words } from "./words.ts";

export interface LarkRules {
  access: AccessLevel;
  starter: Person;
  chat: { id: string; type: ChatType };
  botOnly: boolean;
}

/** The commands that `--chat-id` confines to one chat. */
const WITHIN_A_CHAT = new Set(["im +chat-messages-list", "im +chat-members-list", "im +messages-send"]);

const TITLES = {
  grave: {
    en: "Run this Feishu command? It may not be possible to undo.",
    zh: "要执行这条飞书命令吗？执行后可能无法撤销。",
  },
  write: { en: "Make this change in Feishu?", zh: "允许在飞书中执行这项修改吗？" },
  asOwner: { en: "Act as you, for this group?", zh: "允许在这个群里以你的身份操作吗？" },
  otherChats: { en: "Reach the bot's other chats from this one?", zh: "允许从这个会话访问机器人所在的其他会话吗？" },
  folder: { en: "Let this command work on a whole folder?", zh: "允许这条命令操作整个文件夹吗？" },
} satisfies Record<string, Words>;

export function decideLark(call: LarkCall, rules: LarkRules): Verdict {
  const reason = objectionToCall(call) ?? objectionToCaller(call, rules);
  if (reason) return { verdict: "refuse", reason };

  const effect = effectOf(call);
  const isOnFolder = worksOnFolder(call);
  if (rules.access === "read-only" && (effect !== "read" || isOnFolder))
    return { verdict: "refuse", reason: "access is read-only" };

  const asOwnerInGroup = actsAsOwner(call) && rules.chat.type !== "direct";
  // The bot's chats include the owner's direct one.
  const isShared = rules.starter.role === "admin" || (rules.starter.role === "owner" && rules.chat.type !== "direct");
  const inOtherChats = isShared && /^(im |api$)/.test(call.name) && !staysInChat(call, rules);
  const ask = (title: Words, grant?: Approval["grant"]): Verdict => ({
    verdict: "ask",
    title,
    detail: showArgv(argvOf(call)),
    decider: actsAsOwner(call) || inOtherChats || isOnFolder ? "owner" : "admin",
    grant,
  });

  if (effect === "grave") return ask(TITLES.grave);
  if (isOnFolder && rules.access !== "full") return ask(TITLES.folder);
  if (effect === "write" && rules.access !== "full") return ask(TITLES.write, grantFor(call));
  if (asOwnerInGroup) return ask(TITLES.asOwner, grantFor(call));
  return inOtherChats ? ask(TITLES.otherChats, grantFor(call)) : ALLOW;
}

function objectionToCaller(call: LarkCall, rules: LarkRules): string | undefined {
  if (isManual(call.name)) return undefined;
  if (call.identity === "user" && rules.botOnly) return "this profile acts only as the bot";
  if (actsAsOwner(call) && rules.starter.role !== "owner")
    return "the owner's identity is only for turns that the owner started";
  if (rules.starter.role === "member" && !staysInChat(call, rules))
    return `a member can use only ${[...WITHIN_A_CHAT].join(", ")}, with --chat-id ${rules.chat.id}`;
  return undefined;
}

/** A report on lark-cli's login names the owner and their scopes. */
function actsAsOwner({ name, identity }: LarkCall): boolean {
  return isSelfReport(name) || (identity === "user" && !isManual(name));
}

function staysInChat(call: LarkCall, { chat }: LarkRules): boolean {
  const chats = [...valuesOf(call, "chat-id"), ...valuesOf(call, "user-id")];
  return WITHIN_A_CHAT.has(call.name) && chats.length > 0 && chats.every((id) => id === chat.id);
}

function grantFor(call: LarkCall): Approval["grant"] {
  const target = targetOf(call);
  if (!target) return undefined;
  const scope = [...call.name.split(" "), ...call.operands, `--as=${call.identity}`, ...target];
  return { key: `lark ${JSON.stringify(scope)}`, covers: verbatim(`${showArgv(scope)} …`) };
}
