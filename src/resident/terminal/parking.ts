import type { Decision } from "../../conversation/requests/cards.ts";
import { type Approval, chosenOption } from "../../core/ask.ts";
import type { Asked, Saying } from "../../core/terminal.ts";
import { clip } from "../../core/text.ts";
import type { Notes } from "../../store/notes.ts";

const REPLIES: [Decision, RegExp][] = [
  ["once", /^(1|y|yes|ok|allow|approve|是|好|允许|同意)$/i],
  ["denied", /^(2|n|no|deny|否|不|拒绝)$/i],
  ["session", /^(3|a|always|session|总是)$/i],
];

interface Allowance {
  action: string;
  decision: Decision;
}

interface Parked {
  asked: Asked;
  /** What the same tool call had been allowed before it came to this request. */
  allowed: Allowance[];
}

/** Only the bare word decides: "yes, but only the first" is no approval of what was shown. */
export function decisionIn(reply: string): Decision | undefined {
  const word = reply.trim().replace(/^[/／]|[.!。！]$/g, "");
  return REPLIES.find(([, pattern]) => pattern.test(word))?.[0];
}

/**
 * A request that outlives its turn, and the process that asked. The reply starts a new turn, in which the agent repeats
 * its call. An approval then holds once, and only for exactly what was shown.
 */
export class Parking {
  #unused: Allowance[] = [];
  #used: Allowance[] = [];

  constructor(private readonly notes: Notes) {}

  waitingIn(session: string): Asked | undefined {
    return this.notes.get<Parked>("parked", session)?.asked;
  }

  park(session: string, asked: Asked): void {
    this.notes.set("parked", session, { asked, allowed: this.#used } satisfies Parked);
  }

  /** Ends the wait, and returns what the agent is told. The action is the model's text, and so only material. */
  resume(session: string, reply: string): Pick<Saying, "text" | "material"> {
    const { asked, allowed } = this.notes.get<Parked>("parked", session) as Parked;
    this.notes.set("parked", session, undefined);
    if (asked.question) return { text: `[My answer to your last question:] ${chosenOption(asked.question, reply)}` };
    const decision = decisionIn(reply);
    const material = clip(asked.approval.detail, 1000);
    if (!decision || decision === "denied") return { material, text: `[I deny the action quoted above.] ${reply}` };
    this.#unused = [...allowed, { action: actionOf(asked.approval), decision }];
    return { material, text: "[I now approve the action quoted above. Make the very same call again, and go on.]" };
  }

  /** The decision that has already been given on this, if any. */
  redeem(approval: Approval): Decision | undefined {
    const allowance = this.#unused.find(({ action }) => action === actionOf(approval));
    if (!allowance) return undefined;
    this.#unused = this.#unused.filter((other) => other !== allowance);
    this.#used.push(allowance);
    return allowance.decision;
  }

  noteCallEnded(): void {
    this.#used = [];
  }

  noteTurnEnded(): void {
    this.#unused = [];
    this.#used = [];
  }
}

function actionOf({ title, detail }: Approval): string {
  return JSON.stringify([title.en, detail]);
}
