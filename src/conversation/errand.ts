import type { AccessLevel, Person } from "../core/access.ts";
import type { Accepted } from "../store/inbox.ts";
import type { ToolContext } from "../tools/tool.ts";
import type { Outlet } from "./turn/reply.ts";

/** How a turn differs when nobody is waiting for it. */
export interface Errand {
  outlet: Outlet;
  maxAccess: AccessLevel;
  narrow(context: Omit<ToolContext, "mask">): Omit<ToolContext, "mask">;
  /** Stops the turn. */
  signal: AbortSignal;
}

/** The source of the inbox rows whose message has an `errand`. */
export interface Errands {
  /** Sees to the first row in a lane's `queue`, with `perform` if that takes a turn. */
  attend(queue: () => Accepted[], perform: (row: Accepted, errand: Errand) => Promise<void>): Promise<void>;
  /** Ends a row whose turn was cut off and must not start again. */
  interrupted(row: Accepted): void;
  reportsFor(conversation: string, starter: Person): Reports;
}

/** What errands have told a conversation that its session has not seen, as the start of a prompt. */
export interface Reports {
  text: string;
  markSeen(): void;
}
