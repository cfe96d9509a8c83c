import type { Log } from "../../core/log.ts";

export interface CodingAgentOptions {
  commands: Record<"claude" | "codex" | "pi", string>;
  acp: Record<string, { command: string[]; env?: Record<string, string> }>;
  maxProcesses: number;
  idleMs: number;
  /** Roost's own environment. */
  env: NodeJS.ProcessEnv;
  /** The values of Roost's keys, and of no others: variables that hold one are kept from the agents. */
  ownSecrets: string[];
  secretStores: string[];
  /** What the settings allow beside the workspace. */
  allowedFolders?: string[];
  /** The real paths of lark-cli and roost. */
  forbiddenPrograms: string[];
  /** The agents' own names for Roost's sessions, and for the models that chats chose in them. */
  handles: {
    get(session: string, agent: string): string | undefined;
    set(session: string, agent: string, handle: string | undefined): void;
  };
  /** What an agent said after its turn had ended. */
  onLateOutput(session: string, text: string): void;
  log: Log;
}
