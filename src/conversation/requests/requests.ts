import { randomInt } from "node:crypto";
import { type Person, ranksAs } from "../../core/access.ts";
import type { Approval, Asker, Question, Ruling } from "../../core/ask.ts";
import type { View } from "../../core/channel.ts";
import { codeBlock } from "../../core/markdown.ts";
import { conversationOf, type Destination, type Incoming, replyDestination } from "../../core/message.ts";
import { oneLine } from "../../core/text.ts";
import { type Language, verbatim, type Words } from "../../core/words.ts";
import type { Outbox } from "../../store/outbox.ts";
import type { Composer } from "../delivery/composer.ts";
import type { Courier } from "../delivery/courier.ts";
import type { People } from "../people.ts";
import { approvalCard, DECISIONS, type Decision, EXPIRED, questionCard, WITHDRAWN } from "./cards.ts";

/** No two look alike on a phone. */
const CODE_CHARACTERS = "ACDEFHJKMNPRTWXY3479";

/** The turn that asks. */
export interface Origin {
  to: Destination;
  starter: Person;
  session: string;
  signal: AbortSignal;
}

type Subject = { approval: Approval; question?: undefined } | { question: Question; approval?: undefined };

export type Request = Subject & {
  code: string;
  shownIn: Destination;
  starter: Person;
  askedAt: number;
  /** Ends the request, once. A question's answer is its text. */
  settle(answer: string | undefined, outcome: Words): void;
};

export interface RequestsOptions {
  outbox: Outbox;
  composer: Composer;
  courier: Courier;
  people: People;
  timeoutMs: number;
}

/** Approvals and questions. They live as long as their turn, so only their cards are stored. */
export class Requests {
  readonly #pending = new Map<string, Request>();
  readonly #grants = new Set<string>();

  constructor(private readonly options: RequestsOptions) {}

  /** Closes the cards of an earlier resident. */
  resume(): void {
    const { outbox, courier } = this.options;
    for (const card of outbox.openCards("request")) courier.dismiss(card, EXPIRED);
  }

  askerFor(origin: Origin): Asker {
    return {
      approve: (approval, signal): Promise<Ruling> => this.#approve(approval, origin, signal),
      ask: (question, signal): Promise<string | undefined> => this.#open({ question }, origin.to, origin, signal),
    };
  }

  find(code: string): Request | undefined {
    return this.#pending.get(code.toUpperCase());
  }

  /** Those whose cards are where the message was sent. */
  shownWith(message: Incoming): Request[] {
    const here = [conversationOf(replyDestination(message)), message.chatType === "direct" && message.senderId];
    return [...this.#pending.values()].filter(({ shownIn }) => here.includes(conversationOf(shownIn)));
  }

  /** The code of the question that this message answers, if any. */
  questionFor(message: Incoming): string | undefined {
    return this.shownWith(message).find(
      ({ question, starter, askedAt }) => question && starter.id === message.senderId && askedAt <= message.sentAt,
    )?.code;
  }

  async #approve(approval: Approval, origin: Origin, signal?: AbortSignal): Promise<Ruling> {
    const { starter, session } = origin;
    const grant = approval.grant && JSON.stringify([session, starter.id, approval.grant.key]);
    if (grant && this.#grants.has(grant)) return "allowed";
    const to = ranksAs(starter.role, approval.decider) ? origin.to : { id: this.options.people.identity.ownerId ?? "" };
    const decision = (await this.#open({ approval }, to, origin, signal)) as Decision | undefined;
    if (grant && decision === "session") this.#grants.add(grant);
    if (!decision) return "unanswered";
    return decision === "denied" ? "denied" : "allowed";
  }

  #open(subject: Subject, to: Destination, origin: Origin, own?: AbortSignal): Promise<string | undefined> {
    const { composer, courier, people, timeoutMs } = this.options;
    const { starter } = origin;
    const signal = own ? AbortSignal.any([origin.signal, own]) : origin.signal;
    if (signal.aborted) return Promise.resolve(undefined);

    const code = this.#newCode();
    const askedBy = to === origin.to ? undefined : (people.nameOf(starter.id) ?? starter.id);
    const render = (language: Language): View =>
      subject.approval
        ? approvalCard(subject.approval, code, askedBy, language)
        : questionCard(subject.question, code, language);
    const [card = 0] = courier.post(to, composer.say(to.id, render), { reportTo: origin.to, openFor: "request" });

    return new Promise((resolve) => {
      const withdraw = (): void => settle(undefined, WITHDRAWN);
      const timer = setTimeout(() => settle(undefined, EXPIRED), timeoutMs);
      const settle = (answer: string | undefined, outcome: Words): void => {
        clearTimeout(timer);
        signal.removeEventListener("abort", withdraw);
        this.#pending.delete(code);
        const closed = (language: Language): View => ({
          title: render(language).title,
          tone: answer === undefined || answer === "denied" ? "bad" : "good",
          markdown: subject.approval ? codeBlock(subject.approval.detail.slice(0, 2000)) : subject.question.text,
          footer: outcome[language],
        });
        courier.close(card, composer.say(to.id, closed)[0].view, false);
        resolve(answer);
      };
      signal.addEventListener("abort", withdraw);
      this.#pending.set(code, { ...subject, code, shownIn: to, starter, askedAt: Date.now(), settle });
    });
  }

  #newCode(): string {
    const code = Array.from({ length: 4 }, () => CODE_CHARACTERS[randomInt(CODE_CHARACTERS.length)]).join("");
    return this.#pending.has(code) ? this.#newCode() : code;
  }
}

export function decide(request: Request, decision: Decision): void {
  request.settle(decision, DECISIONS[decision]);
}

export function answer(request: Request, text: string): void {
  request.settle(text, verbatim(`→ ${oneLine(text, 200)}`));
}
