export type Connection =
  { state: "starting" | "listening" | "stopped" } | { state: "reconnecting" | "restarting"; problem: string };

export interface Refusal {
  at: number;
  senderId: string;
  chatId: string;
  reason: string;
}

export interface CallCount {
  month: string;
  calls: number;
  limit?: number;
  /** Feishu has said that the tenant's quota is used up. */
  isExhausted: boolean;
}

export interface LoggedError {
  at: number;
  text: string;
}

/** What `roost status --json` prints for a running resident. Times are milliseconds since the epoch. */
export interface Status {
  running: true;
  profile: string;
  pid: number;
  startedAt: number;
  stopping: boolean;
  connection: Connection;
  /** Other connections that take a share of the app's events. */
  rivals: number;
  lastEventAt?: number;
  hearsButtons: boolean;
  buttonProblem?: string;
  /** Why document comments are not heard, and how to turn them on. */
  commentProblem?: string;
  owner: { id?: string; problem?: string };
  agent: string;
  /** The built-in agent's. */
  model?: string;
  access: string;
  workspace: string;
  api: "lark-cli" | "https";
  calls: CallCount;
  queue: { held: number; waiting: number; running: number };
  outbox: { pending: number };
  /** Chats still to be checked since the last gap, and those whose gaps cannot be recovered. */
  catchUp: { due: number; unlistable: { conversation: string; problem?: string }[] };
  errors: LoggedError[];
  refusals: Refusal[];
}
