import { copyFileSync, existsSync, mkdirSync, mkdtempSync } from "node:fs";
import { basename, join } from "node:path";
import type { Happening } from "../../conversation/feed.ts";
import { DECISIONS } from "../../conversation/requests/cards.ts";
import { answer, decide, type Request } from "../../conversation/requests/requests.ts";
import { oversize } from "../../core/admission.ts";
import { chosenOption } from "../../core/ask.ts";
import type { Part } from "../../core/channel.ts";
import { SetupError } from "../../core/errors.ts";
import { paragraphs } from "../../core/markdown.ts";
import type { Incoming } from "../../core/message.ts";
import { type Asked, isTerminal, type News, type Saying, TERMINAL_USER } from "../../core/terminal.ts";
import { oneLine } from "../../core/text.ts";
import { SECOND } from "../../core/time.ts";
import { verbatim } from "../../core/words.ts";
import type { Core } from "../core.ts";
import { dropWaiting } from "./hold.ts";
import { MaskedText } from "./masked-text.ts";
import { messagesOf } from "./messages.ts";
import { decisionIn, Parking } from "./parking.ts";
import { OWNER, placeOf, type Taken } from "./sessions.ts";

/** Longer than a stopped turn takes to end. A command that waits for Feishu may take longer still. */
const LEAVE_PATIENCE_MS = 6 * SECOND;
/** As a reply to a request, these stand for their bare words. */
const BARE_DECISION = /^[/／](approve|deny)$/i;

/** One terminal in one session. It follows the session to the phone and back. */
export class Seat {
  #session: string;
  #conversation = "";
  #unwatch: () => void = () => undefined;
  #text: MaskedText;
  #onIdle: (() => void) | undefined;
  readonly #parking: Parking;

  constructor(
    private readonly core: Core,
    private readonly taken: Taken,
    private readonly tell: (news: News) => void,
  ) {
    this.#session = taken.session;
    this.#text = new MaskedText(core.setup.mask);
    this.#parking = new Parking(core.store.notes);
    this.#follow();
    const waiting = [this.#parking.waitingIn(this.#session) ?? [], this.#requests().map(askedOf)].flat();
    for (const asked of waiting) tell({ type: "request", ...asked });
  }

  get session(): string {
    return this.#session;
  }

  say(saying: Saying): void {
    const { store, pipeline } = this.core;
    const { text, material, answers, isOption } = saying;
    const tooLarge = [text, material ?? ""].flatMap((part) => oversize({ text: part, resources: [] }) ?? [])[0];
    if (tooLarge) throw new SetupError(tooLarge.en);

    const isReply = answers && (isOption || BARE_DECISION.test(text));
    const [typed] = messagesOf({ text }, this.#conversation, TERMINAL_USER);
    const isCommand = !isReply && pipeline.commands.recognise(text, typed as Incoming) !== undefined;
    const rest = answers && !isCommand ? this.#reply(answers, text) : { text };
    // The turn may be stopped before it names the session, which could then not be found again.
    if (!isCommand) store.sessions.use(this.#session, oneLine(text, 60));
    if (rest) this.#admit({ ...saying, ...rest, material: paragraphs(material, rest.material) }, isCommand);
    this.#report();
  }

  /** A shared session goes on in Feishu. Any other stops, and keeps the request that it was waiting on. */
  async leave(): Promise<void> {
    const { store, pipeline, signal } = this.core;
    const { home, release } = this.taken;
    if (this.#conversation === home && store.inbox.hasUnfinished(home) && !signal.aborted) {
      const [request] = this.#requests();
      if (request) this.#parking.park(this.#session, askedOf(request));
      dropWaiting(this.core, home);
      pipeline.dispatcher.turnIn(home)?.stop();
      if (store.inbox.hasUnfinished(home)) await this.#idle();
    }
    this.#unwatch();
    release();
  }

  #idle(): Promise<void> {
    return new Promise((resolve) => {
      this.#onIdle = resolve;
      setTimeout(resolve, LEAVE_PATIENCE_MS).unref();
    });
  }

  /** Returns what is left to say to the agent. Other words than a decision deny the action, and are passed on. */
  #reply(code: string, text: string): Saying | undefined {
    const parked = this.#parking.waitingIn(this.#session);
    const decision = decisionIn(text);
    if (parked?.code === code) {
      this.tell({ type: "settled", code, outcome: parked.approval ? DECISIONS[decision ?? "denied"] : verbatim("") });
      return this.#parking.resume(this.#session, text);
    }
    const request = this.#requests().find((pending) => pending.code === code);
    if (!request) throw new SetupError("That request has already been decided, or has expired.");
    if (request.question) return void answer(request, chosenOption(request.question, text));
    decide(request, decision ?? "denied");
    return decision ? undefined : { text };
  }

  #admit(saying: Saying, isCommand: boolean): void {
    const { store, pipeline, link } = this.core;
    const isShared = !isTerminal(this.#conversation);
    const sender = isShared ? link.identity.known.ownerId : TERMINAL_USER;
    if (!sender) throw new SetupError("Roost is still finding out who its owner is. Try again in a moment.");
    const messages = messagesOf(saying, this.#conversation, sender);
    const { id, chatId } = messages.at(-1) as Incoming;
    store.db.transaction(() => {
      if (isShared && !isCommand) {
        const title = { en: "From the terminal", zh: "来自终端" };
        const echo = pipeline.composer.say(chatId, (language) => ({ title: title[language], markdown: saying.text }));
        pipeline.courier.post({ id: chatId }, echo, { isShownLive: true });
      }
      pipeline.door.admit(messages);
    });
    if (!store.inbox.has(id)) throw new SetupError("The message was not taken.");
  }

  #hear(happening: Happening): void {
    switch (happening.type) {
      case "answered":
        this.#follow();
        break;
      case "accepted":
        if (!isTerminal(happening.message.id)) this.tell({ type: "message", text: happening.message.text });
        this.#report();
        break;
      case "request":
        this.#ask(happening.request);
        break;
      case "posted":
        this.tell(shown(this.core, this.taken.home, happening.part));
        break;
      case "start":
        this.#text = new MaskedText(this.core.setup.mask);
        this.tell(happening);
        break;
      case "settled":
        this.tell(happening);
        break;
      default:
        if (happening.type === "tool" && happening.status !== "running") this.#parking.noteCallEnded();
        if (happening.type === "end") this.#parking.noteTurnEnded();
        for (const event of this.#text.pass(happening)) this.tell(event);
    }
  }

  #ask(request: Request): void {
    const given = request.approval && this.#parking.redeem(request.approval);
    if (given) decide(request, given);
    else this.tell({ type: "request", ...askedOf(request) });
  }

  /** Commands begin sessions and move them. If the phone has gone on to another session, this one comes home. */
  #follow(): void {
    const { store, pipeline } = this.core;
    const { sessions, projects } = store;
    const { home, folder, chatId } = this.taken;
    const now = sessions.conversationOf(this.#session) ?? home;
    const current = sessions.current(now).id;
    if (current !== this.#session) {
      if (now === home) this.#session = current;
      else sessions.move(this.#session, home);
      if (!projects.of(this.#session)) projects.set(this.#session, { folder, chatId, home });
    }
    const conversation = sessions.conversationOf(this.#session) ?? home;
    if (conversation !== this.#conversation) {
      this.#unwatch();
      this.#conversation = conversation;
      this.#unwatch = pipeline.feed.watch(conversation, (happening) => this.#hear(happening));
    }
    this.#report();
    if (!store.inbox.hasUnfinished(home)) this.#onIdle?.();
  }

  #report(): void {
    const { store, pipeline, setup, signal } = this.core;
    const { name, place } = pipeline.places.of(placeOf(this.#conversation), OWNER, signal);
    this.tell({
      type: "state",
      session: this.#session,
      workspace: place.workspace,
      model:
        name === "builtin" ? (place.model ?? setup.models.chat?.name ?? name) : `${name} ${place.model ?? ""}`.trim(),
      contextTokens: name === "builtin" ? setup.settings.model.contextTokens : undefined,
      isRemote: !isTerminal(this.#conversation),
      isBusy: store.inbox.hasUnfinished(this.#conversation),
    });
  }

  #requests(): Request[] {
    return this.core.pipeline.requests.shownIn(this.#conversation);
  }
}

/** A file is copied out of the outbox's folder, under its own name. */
export function shown({ setup }: Core, conversation: string, part: Part): News {
  if (part.kind === "text") return { type: "view", view: part.view };
  if (!existsSync(part.path)) return { type: "file", path: part.name };
  const folder = join(setup.profile.attachments, conversation);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const path = join(mkdtempSync(join(folder, "sent-")), basename(part.name));
  copyFileSync(part.path, path);
  return { type: "file", path };
}

function askedOf({ code, approval, question }: Request): Asked {
  return approval ? { code, approval } : { code, question };
}
