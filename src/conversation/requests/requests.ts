import { randomInt } from "node:crypto";
import { type Person, ranksAs } from "../../core/access.ts";
import type { Approval, Asker, Ruling, Subject } from "../../core/ask.ts";
import {
  type ChatType,
  conversationOf,
  type Destination,
  type Incoming,
  replyDestination,
} from "../../core/message.ts";
import { oneLine } from "../../core/text.ts";
import { deferred } from "../../core/waiting.ts";
import { verbatim, type Words } from "../../core/words.ts";
import type { Outbox } from "../../store/outbox.ts";
import type { Sessions } from "../../store/sessions.ts";
import type { Composer } from "../delivery/composer.ts";
import type { Courier } from "../delivery/courier.ts";
import type { Feed } from "../feed.ts";
import type { People } from "../people.ts";
import {
  type Addressing,
  bodyOf,
  closedCard,
  DECISIONS,
  type Decision,
  EXPIRED,
  openCard,
  SEE_ABOVE,
  WITHDRAWN,
} from "./cards.ts";

/** No two look alike on a phone. */
const CODE_CHARACTERS = "ACDEFHJKMNPRTWXY3479";

/** The turn that asks. */
export interface Origin {
  to: Destination;
  starter: Person;
  session: string;
  /** Shortens the usual wait. */
  timeoutMs?: number;
  chatType: ChatType;
  /** Called when the turn begins to wait for a person. Its result is called when that wait is over. */
  beginWait(): () => void;
  signal: AbortSignal;
}

export type Request = Subject & {
  code: string;
  shownIn: Destination;
  starter: Person;
  askedAt: number;
  /** The earliest that its card can have been seen. It never resolves for a card that does not arrive. */
  shownAt: Promise<number>;
  /** Ends the request, once. A question's answer is its text. */
  settle(answer: string | undefined, outcome: Words): void;
};

export interface RequestsOptions {
  outbox: Outbox;
  sessions: Sessions;
  composer: Composer;
  courier: Courier;
  feed: Feed;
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
      ask: (question, signal): Promise<string | undefined> =>
        this.#open({ question }, cardPlace(origin.to), origin, signal),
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

  shownIn(conversation: string): Request[] {
    return [...this.#pending.values()].filter(({ shownIn }) => conversationOf(shownIn) === conversation);
  }

  /** The question that this message answers, if any. One that mentions only other people is for them. */
  questionFor(message: Incoming): Request | undefined {
    const { mentions, senderId, sentAt } = message;
    if (mentions.length > 0 && !mentions.some(({ id }) => id === this.options.people.identity.botId)) return undefined;
    return this.shownWith(message).find(
      ({ question, starter, askedAt }) => question && starter.id === senderId && askedAt <= sentAt,
    );
  }

  async #approve(approval: Approval, origin: Origin, signal?: AbortSignal): Promise<Ruling> {
    const { starter, session } = origin;
    const grant = approval.grant && JSON.stringify([session, starter.id, approval.grant.key]);
    if (grant && this.#grants.has(grant)) return "allowed";
    const isAskedHere = ranksAs(starter.role, approval.decider) && !origin.to.commenter;
    const to = isAskedHere ? origin.to : { id: this.options.people.identity.ownerId ?? "" };
    const decision = (await this.#open({ approval }, to, origin, signal)) as Decision | undefined;
    if (grant && decision === "session") this.#grants.add(grant);
    if (!decision) return "unanswered";
    if (decision === "denied") return "denied";
    // What the owner lets their own turn see must not reach others through the group's shared history.
    if (origin.chatType === "group" && starter.role === "owner" && approval.decider === "owner")
      this.options.sessions.seal(session);
    return "allowed";
  }

  #open(subject: Subject, to: Destination, origin: Origin, own?: AbortSignal): Promise<string | undefined> {
    const { composer, courier, feed, people, timeoutMs } = this.options;
    const { starter } = origin;
    const signal = own ? AbortSignal.any([origin.signal, own]) : origin.signal;
    if (signal.aborted) return Promise.resolve(undefined);

    const code = this.#newCode();
    const askedBy = to === origin.to ? undefined : (people.nameOf(starter.id) ?? starter.id);
    const addressing = { code, askedBy, needsMention: to === origin.to && origin.chatType === "group" };
    const card = this.#post(subject, addressing, to, origin);
    const endWait = origin.beginWait();

    const [shown, answered] = [deferred<number>(), deferred<string | undefined>()];
    const withdraw = (): void => settle(undefined, WITHDRAWN);
    const timer = setTimeout(() => settle(undefined, EXPIRED), Math.min(timeoutMs, origin.timeoutMs ?? timeoutMs));
    const unwatch = courier.watch(to, (id, receipt) => {
      if (id === card && receipt.state === "sent") shown.resolve(receipt.since);
      if (id === card && receipt.state === "failed") withdraw();
    });
    const settle = (answer: string | undefined, outcome: Words): void => {
      if (!this.#pending.delete(code)) return;
      clearTimeout(timer);
      unwatch();
      endWait();
      signal.removeEventListener("abort", withdraw);
      feed.tell(conversationOf(to), { type: "settled", code, outcome });
      const isGranted = answer !== undefined && answer !== "denied";
      const [{ view }] = composer.say(to.id, (language) => closedCard(subject, outcome, isGranted, language));
      courier.close(card, view, false);
      answered.resolve(answer);
    };
    signal.addEventListener("abort", withdraw);

    const request = { ...subject, code, shownIn: to, starter, askedAt: Date.now(), shownAt: shown.promise, settle };
    this.#pending.set(code, request);
    feed.tell(conversationOf(to), { type: "request", request });
    return answered.promise;
  }

  /** Returns the card's entry. What does not fit on it goes first, so that the buttons come after all of it. */
  #post(subject: Subject, addressing: Addressing, to: Destination, origin: Origin): number {
    const { composer, courier } = this.options;
    let parts = composer.say(to.id, (language) => openCard(subject, addressing, language));
    if (parts.length > 1) {
      courier.post(to, composer.say(to.id, verbatim(bodyOf(subject))), { reportTo: origin.to, isShownLive: true });
      parts = composer.say(to.id, (language) => openCard(subject, addressing, language, SEE_ABOVE[language]));
    }
    return courier.post(to, parts, { reportTo: origin.to, openFor: "request" })[0] ?? 0;
  }

  #newCode(): string {
    const code = Array.from({ length: 4 }, () => CODE_CHARACTERS[randomInt(CODE_CHARACTERS.length)]).join("");
    return this.#pending.has(code) ? this.#newCode() : code;
  }
}

/** A comment thread shows no card. */
function cardPlace(to: Destination): Destination {
  return to.commenter ? { id: to.commenter } : to;
}

/** Returns the decision that holds: without a grant on offer, the most is once. */
export function decide(request: Request, wish: Decision): Decision {
  const decision = wish === "session" && !request.approval?.grant ? "once" : wish;
  request.settle(decision, DECISIONS[decision]);
  return decision;
}

export function answer(request: Request, text: string): void {
  request.settle(text, verbatim(`→ ${oneLine(text, 200)}`));
}
