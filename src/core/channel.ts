import type { Destination } from "./message.ts";

/** The ways to show Markdown, richest first. */
export type TextForm = "card" | "post" | "plain";

export interface TextPart {
  kind: "text";
  markdown: string;
  form: TextForm;
}

export interface FilePart {
  kind: "image" | "file";
  path: string;
  name: string;
  /** Kept once uploaded, so that a retry sends the very same message. */
  uploadKey?: string;
}

/** What becomes one message on the platform. */
export type Part = TextPart | FilePart;

/** The platform, as conversations see it. Calls reject with a `CallError`. */
export interface Channel {
  /** Cuts Markdown into pieces that each fit one message in any form. Work is done only for the pieces taken. */
  split(markdown: string): Iterable<string>;
  upload(file: FilePart, signal: AbortSignal): Promise<string>;
  /** Repeating a `key` does not repeat the message. */
  send(to: Destination, part: Part, key: string, signal: AbortSignal): Promise<void>;
  fetchPicture(messageId: string, key: string, signal: AbortSignal): Promise<Buffer>;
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
  /** Nothing can be sent to this chat or person. */
  | "unreachable";

export class CallError extends Error {
  constructor(
    readonly kind: FailureKind,
    message: string,
    readonly retryAfterMs?: number,
  ) {
    super(message);
  }
}
