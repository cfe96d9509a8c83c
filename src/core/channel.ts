import type { Destination, Posted, Resource } from "./message.ts";

export interface Button {
  label: string;
  /** Pressing the button is the same as typing this. */
  command: string;
  style?: "primary" | "danger";
}

/** One message's worth of text, and what a card shows around it. Only `markdown` is interpreted. */
export interface View {
  markdown: string;
  title?: string;
  tone?: "plain" | "attention" | "good" | "bad";
  /** A folded panel above the text. The oldest lines are left out if the card has no room for them. */
  steps?: { title: string; lines: string[] };
  buttons?: Button[];
  footer?: string;
}

/** The ways to show text, richest first. A `live` card is one that can be streamed into. */
export type TextForm = "live" | "card" | "post" | "plain";

export interface TextPart {
  kind: "text";
  view: View;
  form: TextForm;
  /** It is worth sending only as a card, which can be given the answer later. */
  isPlaceholder?: true;
  /** The card entity behind the `live` form. */
  handle?: string;
}

export interface FilePart {
  kind: "image" | "file";
  path: string;
  name: string;
  /** The upload's key. */
  handle?: string;
}

/** What becomes one message on the platform. A `handle` is kept once made, so that a retry sends the very same. */
export type Part = TextPart | FilePart;

/** A card that has been sent, or is about to be. With a `handle` it is written as an entity, else by patching. */
export interface CardAddress {
  /** The same for every write to one card. */
  id: number;
  handle?: string;
  messageId?: string;
}

export interface Listing {
  chatId: string;
  threadId?: string;
  /** Ignored for a thread, which takes no time range. */
  since?: number;
  newestFirst: boolean;
  pageSize: number;
  /** The `next` of the page before. */
  page?: string;
}

/** Reading from the platform. Calls reject with a `CallError`. */
export interface Reader {
  /** A merged forward comes with its children, as text and resources. */
  getMessage(id: string, signal: AbortSignal): Promise<Posted>;
  /** One page. A chat lists the roots of its threads, but not their replies. Recalled messages are left out. */
  listMessages(listing: Listing, signal: AbortSignal): Promise<{ messages: Posted[]; next?: string }>;
  download(resource: Resource, signal: AbortSignal): Promise<Buffer>;
  /** The text of the document that stands for this chat, if it is of a kind that has one. */
  readDocument?(chatId: string, signal: AbortSignal): Promise<string | undefined>;
}

/** The platform, as conversations see it. Calls reject with a `CallError`. */
export interface Channel extends Reader {
  /** Cuts Markdown into pieces that each fit one message in any form. Work is done only for the pieces taken. */
  split(markdown: string, chatId?: string): Iterable<string>;
  /** Uploads a file, or creates the entity for a live card. */
  makeHandle(part: Part, signal: AbortSignal): Promise<string>;
  /** Resolves to the message's id. For an hour, repeating a `key` does not repeat it, unless it is a comment. */
  send(to: Destination, part: Part, key: string, signal: AbortSignal): Promise<string>;
  /** Looks in the chat for what was sent under `key`, and resolves to its id if it is there. */
  findSent(to: Destination, part: Part, key: string, since: number, signal: AbortSignal): Promise<string | undefined>;
  /** Shows work in progress, typed out at about `charactersPerSecond` if that is known. */
  preview(card: CardAddress, view: View, charactersPerSecond: number | undefined, signal: AbortSignal): Promise<void>;
  /** Gives a card its last state, after any preview in flight. */
  settle(card: CardAddress, view: View, signal: AbortSignal): Promise<void>;
  react(messageId: string, emoji: string, signal: AbortSignal): Promise<void>;
  /** The groups that the bot is in. */
  listGroups(signal: AbortSignal): Promise<string[]>;
}

/** Failures, sorted by what can be done next. */
export type FailureKind =
  /** Try again. The call may have taken effect all the same. */
  | "transient"
  /** Try again more slowly. */
  | "rate-limited"
  /** The month's calls are used up. */
  | "quota"
  /** Credentials, scopes or lark-cli itself: nothing works until the owner fixes it. */
  | "setup"
  /** This content was refused; a simpler form may pass. */
  | "content"
  /** The tenant's data-leak audit refused the text. */
  | "audit"
  /** The message being replied to is gone. */
  | "parent-gone"
  /** This chat, person or message is closed to the bot. */
  | "unreachable";

export class CallError extends Error {
  constructor(
    readonly kind: FailureKind,
    message: string,
    readonly details: { code?: number; retryAfterMs?: number } = {},
  ) {
    super(message);
  }
}

/** Whether the same call may pass if it is simply made again soon. */
export function isPassing(error: unknown): boolean {
  return error instanceof CallError && (error.kind === "transient" || error.kind === "rate-limited");
}
