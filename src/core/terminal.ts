// What passes between a terminal and the core, whether that runs in the resident or in the terminal's own process.
import type { Subject } from "./ask.ts";
import type { View } from "./channel.ts";
import type { RunEvent } from "./run.ts";
import type { Language, Words } from "./words.ts";

/** Starts the ids of the terminal's chats, conversations and messages. None of Feishu's does. */
export const TERMINAL_PREFIX = "term_";
/** Whoever can open Roost's state folder is the owner, whether or not Feishu has named one. */
export const TERMINAL_USER = `${TERMINAL_PREFIX}user`;

export function isTerminal(id: string): boolean {
  return id.startsWith(TERMINAL_PREFIX);
}

export type Asked = Subject & { code: string };

export interface Opening {
  folder: string;
  session?: string;
  /** The project's latest session. With neither, a new one begins. */
  latest?: boolean;
  /** Nobody stays to watch, so the session cannot be shared with the phone. */
  unattended?: boolean;
}

export interface Saying {
  text: string;
  /** Absolute paths. */
  pictures?: string[];
  /** Such as piped input: not the user's own words, so never a command. */
  material?: string;
  /** The code of the request that was on show when this was typed. */
  answers?: string;
  /** The text is one of that request's options. A model wrote it, so it is never a command either. */
  isOption?: boolean;
}

export interface Sending {
  /** Unset: the owner. */
  to?: string;
  text?: string;
  files: { kind: "image" | "file"; path: string }[];
}

export interface SessionState {
  session: string;
  workspace: string;
  model: string;
  /** A coding agent does not say how much it can hold. */
  contextTokens?: number;
  isRemote: boolean;
  isBusy: boolean;
}

export interface Opened {
  language: Language;
  /** Why the workspace is not the folder that was asked for. */
  caveat?: Words;
  commands: { name: string; summary: string }[];
  skills: { name: string; summary: string }[];
  /** The files that every turn is given. */
  context: string[];
  /** The end of the session so far. */
  past: { role: "user" | "assistant"; text: string }[];
}

export interface ListedSession {
  id: string;
  title: string;
  usedAt: number;
  isInFeishu: boolean;
}

export type News =
  | RunEvent
  | ({ type: "opened" } & Opened)
  | ({ type: "state" } & SessionState)
  /** A turn begins, or begins again. What it had emitted is void. */
  | { type: "start" }
  /** Said on the phone. */
  | { type: "message"; text: string }
  | ({ type: "request" } & Asked)
  | { type: "settled"; code: string; outcome: Words }
  | { type: "view"; view: View }
  | { type: "file"; path: string };

/** A call rejects with a `SetupError` that says why it was refused. */
export interface TerminalApi {
  /** Leaves the session that was open, if the new one can be opened. */
  open(opening: Opening): Promise<void>;
  say(saying: Saying): Promise<void>;
  sessions(folder: string): Promise<ListedSession[]>;
  tasks(): Promise<Words>;
  /** Resolves to why the message still waits in the outbox, if it does. */
  send(sending: Sending): Promise<string | undefined>;
  leave(): Promise<void>;
}
