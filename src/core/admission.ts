import type { Incoming } from "./message.ts";

/** Either id is absent until it has been looked up. */
export interface Identity {
  ownerId?: string;
  botId?: string;
}

export type Admission =
  | { verdict: "accept" }
  /** Cannot be decided until the identity is known. */
  | { verdict: "hold" }
  /** Not addressed to Roost. */
  | { verdict: "ignore" }
  | { verdict: "refuse"; reason: string };

export function decideAdmission(message: Incoming, { ownerId, botId }: Identity): Admission {
  if (message.fromBot) return { verdict: "ignore" };
  if (message.chatType === "group") {
    if (message.mentions.length === 0) return { verdict: "ignore" };
    if (!botId) return { verdict: "hold" };
    if (!message.mentions.some(({ id }) => id === botId)) return { verdict: "ignore" };
  }
  if (!ownerId) return { verdict: "hold" };
  return message.senderId === ownerId ? { verdict: "accept" } : { verdict: "refuse", reason: "not the owner" };
}
