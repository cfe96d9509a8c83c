import type { AccessLevel, Verdict } from "../../core/access.ts";
import type { Question } from "../../core/ask.ts";
import type { FileRules } from "../../core/file-access.ts";
import type { AgentSession, RunEvent } from "../../core/run.ts";
import type { Program } from "./program.ts";

/** Translates between one agent's protocol and Roost. Processes, permissions and turns are not its concern. */
export interface Driver {
  /** What people call the agent. */
  title: string;
  command: string[];
  env?: Record<string, string>;
  /** The levels at which it can hold a member's turn to `Setup.rules`, on this machine. */
  confinesAt: readonly AccessLevel[];
  /** Whether every tool call waits for `Host.judge` or `Host.permit`. */
  gatesEveryCall: boolean;
  /** Those of Roost's file tools that it needs, although it has its own. */
  borrowedTools?: string[];
  connect(host: Host): Promise<Connection>;
  /** For an agent whose protocol has no call for it. */
  readSessions?(workspace: string, env: NodeJS.ProcessEnv): Promise<AgentSession[]>;
  resumeArgs?(handle: string): string[];
}

/** One running agent, in one session. */
export interface Connection {
  /** Resolves when the agent has finished with the prompt and all steers, and rejects with its reason if it failed. */
  prompt(prompt: Prompt): Promise<void>;
  /** Says whether the prompt joined the running turn. Unset: the agent cannot be steered. */
  steer?(prompt: Prompt): Promise<boolean>;
  interrupt(): Promise<unknown>;
  models(): Promise<string[]>;
  /** The model that a new session would use. Asked only of a process that has resumed none. */
  defaultModel(): Promise<string | undefined>;
  compact?(): Promise<void>;
  listSessions?(): Promise<AgentSession[]>;
  hasBackgroundWork?(): boolean;
}

export interface Prompt {
  text: string;
  pictures: { mimeType: string; data: string }[];
}

/** What is fixed for the life of a process. */
export interface Setup {
  workspace: string;
  /** The home folder on the agent's machine. */
  home: string;
  isRemote: boolean;
  model?: string;
  /** The session to resume. */
  handle?: string;
  rules: Rules;
  /** The names of the agent's environment variables that hold keys. */
  secretVariables: string[];
  /** Roost's tools. */
  mcp?: { url: string; headers: Record<string, string> };
}

export interface Rules extends FileRules {
  isMember: boolean;
  forbiddenPrograms: string[];
}

/** What an agent wants to do. */
export type Action =
  | { kind: "read" | "write"; paths: string[]; diff?: string }
  | { kind: "command"; command: string; isSandboxed?: boolean }
  /** Touches nothing but the agent's own notes, or is one of Roost's tools, which guard themselves. */
  | { kind: "harmless" }
  | { kind: "other"; detail: string };

/** What a driver is given to work with. */
export interface Host {
  readonly setup: Setup;
  start(args: string[], onMessage: (message: unknown) => void, env?: Record<string, string>): Promise<Program>;
  /** The path, on the agent's machine, of a file of Roost's own. */
  provide(path: string): Promise<string>;
  remember(handle: string): void;

  emit(event: Exclude<RunEvent, { type: "end" | "retract" }>): void;
  beginMessage(): void;
  /** Takes back the text of the present message, which the agent will ask its model for again. */
  retractMessage(): void;
  /** The agent has come to rest, so what it said outside a turn can be delivered. */
  settle(): void;

  judge(action: Action): Verdict;
  /** Resolves to the reason for a refusal, if any. `mustAsk` is for what the agent's own rules want a person to see. */
  permit(action: Action, mustAsk?: boolean): Promise<string | undefined>;
  ask(question: Question): Promise<string | undefined>;
}

/** The agent has no transcript for the session that it was to resume. */
export class SessionGone extends Error {}

export const MCP_NAME = "roost";
/** A tool may wait for a person, so only the end of its turn ends it. */
export const TOOL_TIMEOUT_SECONDS = 86_400;
export const MAX_LISTED_SESSIONS = 20;

export const INSTRUCTIONS = [
  "The user talks with you in Feishu/Lark or in a terminal. Your answer reaches the chat by itself.",
  `A file or picture reaches the user only when you send it with a tool of the MCP server "${MCP_NAME}".`,
].join(" ");
