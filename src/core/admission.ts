import type { Role } from "./access.ts";
import type { Body, Incoming } from "./message.ts";
import type { Words } from "./words.ts";

const MAX_TEXT_LENGTH = 200_000;
const MAX_RESOURCES = 50;

/** The owner and the bot are absent until they have been looked up. */
export interface Identity {
  appId?: string;
  ownerId?: string;
  botId?: string;
}

export interface GroupRules {
  policy: "mention" | "open";
  keywords: string[];
  alsoOnReply: boolean;
  bots: boolean;
  botTurns: number;
}

export interface Circumstances extends Identity {
  groups: GroupRules;
  /** The sender's, in this chat. */
  role?: Role;
  /** It quotes a message of Roost's, or continues a topic in which Roost has spoken. */
  isReply: boolean;
  /** Roost has put a question to this person here. */
  isAwaited: boolean;
  /** How many messages from bots have been taken here since the last from a person. */
  botStreak: number;
}

export type Admission =
  | { verdict: "accept" }
  /** Cannot be decided until the identity is known. */
  | { verdict: "hold" }
  /** Not addressed to Roost. */
  | { verdict: "ignore" }
  | { verdict: "refuse"; reason: string };

export function decideAdmission(message: Incoming, around: Circumstances): Admission {
  const { groups, botId, ownerId } = around;
  if (message.fromBot && (!groups.bots || isOwn(message, around))) return { verdict: "ignore" };
  if (message.chatType === "group") {
    const isInvolved = message.pressedOn !== undefined || (!message.fromBot && isTriggered(message, around));
    if (!isInvolved && message.mentions.length === 0) return { verdict: "ignore" };
    if (!botId) return { verdict: "hold" };
    if (!isInvolved && !message.mentions.some(({ id }) => id === botId)) return { verdict: "ignore" };
  }
  if (!ownerId && around.role !== "owner") return { verdict: "hold" };
  if (!around.role) return { verdict: "refuse", reason: "not invited" };
  if (message.fromBot && around.botStreak >= groups.botTurns)
    return { verdict: "refuse", reason: "too many bot messages in a row" };
  return { verdict: "accept" };
}

/** Events name a bot by its open_id, and listings by its app id. */
export function isOwn({ senderId }: Incoming, { appId, botId }: Identity): boolean {
  return senderId === appId || senderId === botId;
}

function isTriggered({ text }: Incoming, { groups, isReply, isAwaited }: Circumstances): boolean {
  const hasKeyword = groups.keywords.some((keyword) => text.toLowerCase().includes(keyword.toLowerCase()));
  return groups.policy === "open" || hasKeyword || isAwaited || (groups.alsoOnReply && isReply);
}

/** The refusal of a message that is too large, if it is. */
export function oversize({ text, resources }: Body): Words | undefined {
  if (text.length > MAX_TEXT_LENGTH) {
    return {
      en: `This message has more than ${MAX_TEXT_LENGTH} characters, so I have not read it. Send it as a file.`,
      zh: `这条消息超过了 ${MAX_TEXT_LENGTH} 个字符，我没有处理。请改用文件发送。`,
    };
  }
  if (resources.length <= MAX_RESOURCES) return undefined;
  return {
    en: `This message has more than ${MAX_RESOURCES} attachments, so I have not read it. Send fewer at a time.`,
    zh: `这条消息的附件超过了 ${MAX_RESOURCES} 个，我没有处理。请分几次发送。`,
  };
}
