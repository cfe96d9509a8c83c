import pRetry from "p-retry";
import type { ModelEndpoint } from "../../config/models.ts";
import { isPassing, type Reader } from "../../core/channel.ts";
import type { Posted } from "../../core/message.ts";
import type { Keepsakes } from "./keepsakes.ts";

export interface Surroundings {
  reader: Reader;
  /** This conversation's attachments. */
  folder: string;
  /** Who looks at pictures: the agent itself, a vision model, or nobody. */
  viewer: "agent" | ModelEndpoint | undefined;
  speech?: ModelEndpoint;
  botId?: string;
  /** The most characters of a quoted message. Zero leaves quotes unread. */
  quoteLength: number;
  /** The stored text of a message that Roost sent. */
  ownText(messageId: string): string | undefined;
  nameOf(id: string): string | undefined;
  /** Set when the group's recent discussion should be read. */
  discussion?: { since: number; isKnown(messageId: string): boolean };
  keepsakes: Keepsakes;
  signal: AbortSignal;
}

/** Makes a call again while its failure is a passing one. */
export function persist<Result>(call: () => Promise<Result>, signal: AbortSignal): Promise<Result> {
  return pRetry(call, { retries: 3, minTimeout: 300, signal, shouldRetry: ({ error }) => isPassing(error) });
}

export function named<Message extends Posted>(message: Message, { nameOf }: Surroundings): Message {
  return { ...message, senderName: message.senderName ?? nameOf(message.senderId) };
}
