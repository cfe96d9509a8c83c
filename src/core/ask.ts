import type { Role } from "./access.ts";
import type { Words } from "./words.ts";

export interface Approval {
  /** The question, such as "Run this command?". */
  title: Words;
  /** Exactly what will happen. It is shown literally. */
  detail: string;
  /** The lowest role that may decide. */
  decider: Exclude<Role, "member">;
  /** Offers to allow, for the rest of the session, every request of this person that has the same `key`. */
  grant?: { key: string; covers: Words };
}

export type Ruling = "allowed" | "denied" | "unanswered";

export interface Question {
  text: string;
  options: string[];
}

/** What a request puts to a person. */
export type Subject = { approval: Approval; question?: undefined } | { question: Question; approval?: undefined };

/** A number stands for its option. Where the options are numbers themselves, a typed one means what it says. */
export function chosenOption({ options }: Question, reply: string, isPressed: boolean = false): string {
  const isNumbering = /^\d+$/.test(reply) && (isPressed || !options.some((option) => /^\d+$/.test(option)));
  return (isNumbering && options[Number(reply) - 1]) || reply;
}

/** The one way in which a turn waits for a person. A request ends with its turn, or with `signal`. */
export interface Asker {
  approve(approval: Approval, signal?: AbortSignal): Promise<Ruling>;
  /** Asks whoever started the turn. Resolves to nothing if they do not answer. */
  ask(question: Question, signal?: AbortSignal): Promise<string | undefined>;
}
