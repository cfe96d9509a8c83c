import type { Person, Role } from "../../core/access.ts";
import type { Incoming } from "../../core/message.ts";
import type { Words } from "../../core/words.ts";
import type { Accepted } from "../../store/inbox.ts";
import type { Speech } from "../delivery/composer.ts";

/** The command has turned its row into a message, which will get its own outcome. */
export const HANDED_ON = Symbol("handed on");

/** Nothing, where the effect is visible by itself. */
export type CommandReply = Speech | undefined | typeof HANDED_ON;

export interface Call {
  args: string;
  by: Person;
  conversation: string;
  chatId: string;
  message: Incoming;
  row: Accepted;
  signal: AbortSignal;
}

/** `now` never waits. `in-order` takes its place in the queue, and `interrupting` also stops the running turn. */
export type Timing = "now" | "in-order" | "interrupting";

/** Parsing, access, `/help` and the table in the docs all derive from this. */
export interface Command {
  name: string;
  aliases?: string[];
  usage?: string;
  summary: Words;
  /** Buttons and plain replies stand for it, so `/help` leaves it out. */
  isUnlisted?: true;
  /** The lowest role that may use it. */
  role: Role;
  /** It puts a message in the queue, so the queue's limits apply to it. */
  addsWork?: true;
  /** Unset: `now`. */
  timing?(args: string): Timing;
  /** Throws if an interrupting command is going to fail, so that a slip of the finger stops no turn. */
  vet?(call: Call): unknown;
  /** A thrown `Trouble` is the reply too. */
  run(call: Call): CommandReply | Promise<CommandReply>;
}
