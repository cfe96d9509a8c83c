import type { Connection } from "../lark/cli/consumer.ts";
import type { Refusal } from "../store/refusals.ts";

/** What `roost status --json` prints for a running resident. Times are milliseconds since the epoch. */
export interface Status {
  running: true;
  profile: string;
  pid: number;
  startedAt: number;
  stopping: boolean;
  connection: Connection;
  lastEventAt?: number;
  owner: { id?: string; problem?: string };
  model: string;
  access: string;
  workspace: string;
  queue: { held: number; waiting: number; running: number };
  outbox: { pending: number };
  refusals: Refusal[];
}
