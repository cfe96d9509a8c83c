import type { Composer } from "../conversation/delivery/composer.ts";
import type { Courier } from "../conversation/delivery/courier.ts";
import type { Errand } from "../conversation/errand.ts";
import type { Requests } from "../conversation/requests/requests.ts";
import { answerText } from "../conversation/turn/presentation.ts";
import type { Outlet } from "../conversation/turn/reply.ts";
import { TurnSender } from "../conversation/turn/sender.ts";
import type { AccessLevel } from "../core/access.ts";
import type { Asker, Ruling } from "../core/ask.ts";
import { code, paragraphs } from "../core/markdown.ts";
import type { Incoming } from "../core/message.ts";
import type { RunEnd, RunView } from "../core/run.ts";
import { MAX_ACCESS } from "../core/schedule-plan.ts";
import { inBoth } from "../core/words.ts";
import type { Run } from "../store/job-runs.ts";
import type { Store } from "../store/store.ts";
import type { Attachment, ToolContext } from "../tools/tool.ts";
import { isSilence } from "./briefing.ts";
import type { Outcomes } from "./outcomes.ts";
import { PROBLEMS } from "./words.ts";

type Context = Omit<ToolContext, "mask">;

export interface ErrandOptions {
  store: Store;
  composer: Composer;
  courier: Courier;
  requests: Requests;
  outcomes: Outcomes;
}

/** One run's turn: narrower than its creator's own, and unseen until it has a result. */
export class JobErrand implements Errand {
  readonly maxAccess: AccessLevel = MAX_ACCESS;
  readonly outlet: Outlet;
  readonly #stop = new AbortController();
  readonly signal: AbortSignal = this.#stop.signal;
  readonly #sender: NotingSender;
  readonly #deadline: number;

  constructor(
    private readonly name: string,
    private readonly run: Run,
    message: Incoming,
    private readonly options: ErrandOptions,
  ) {
    const unseen = (): void => undefined;
    this.#sender = new NotingSender(message, options.composer, options.courier);
    this.#deadline = performance.now() + run.plan.timeoutMs;
    this.outlet = {
      card: undefined,
      sender: this.#sender,
      open: unseen,
      show: unseen,
      showWaiting: unseen,
      abandon: unseen,
      finish: (view): void => this.#finish(view),
    };
  }

  /** The command line cancels a run by ending it in the store. */
  get isCancelled(): boolean {
    return this.options.store.jobRuns.get(this.run.id)?.state !== "running";
  }

  stop(): void {
    this.#stop.abort();
  }

  narrow(context: Context): Context {
    const { allowance, prompt, to } = this.run.plan;
    return {
      ...context,
      allowance,
      targets: [to.id, context.starter.id, ...allowance.targets],
      urls: { ...context.urls, typed: [prompt] },
      asker: this.#askerIn(context),
    };
  }

  /** A request waits for half of the time that is left, so that the run can still report a refusal. */
  #askerIn({ starter, session, signal }: Context): Asker {
    // No watchdog needs telling of the wait.
    const beginWait = (): (() => void) => (): void => undefined;
    const origin = { to: { id: starter.id }, chatType: "direct", starter, session, signal, beginWait } as const;
    const asker = (): Asker =>
      this.options.requests.askerFor({ ...origin, timeoutMs: (this.#deadline - performance.now()) / 2 });
    return {
      approve: (approval, own): Promise<Ruling> =>
        asker().approve(
          { ...approval, title: inBoth((language) => `⏰ ${this.name} · ${approval.title[language]}`) },
          own,
        ),
      ask: (question, own): Promise<string | undefined> =>
        asker().ask({ ...question, text: paragraphs(`⏰ ${code(this.name)}`, question.text) }, own),
    };
  }

  #finish(view: RunView & { end: RunEnd }): void {
    const { outcomes, composer } = this.options;
    const { end, text } = view;
    if (this.isCancelled) return;
    if (end.outcome === "completed") {
      const language = composer.languageOf(this.run.plan.to.id);
      const markdown = answerText({ ...view, text: isSilence(text) ? "" : text }, language);
      const { sentHere: sent, queuedHere: queued } = this.#sender;
      outcomes.deliver(this.run, { markdown, pictures: this.#sender.unsentPictures(), sent, queued });
    } else outcomes.fail(this.run, end.outcome === "failed" ? end.reason : PROBLEMS.timedOut, text);
  }
}

/** What a run sends to its own chat is part of its result. */
class NotingSender extends TurnSender {
  readonly sentHere: string[] = [];
  readonly #here: string[];

  constructor(message: Incoming, composer: Composer, courier: Courier) {
    super(message, composer, courier);
    this.#here = message.chatType === "direct" ? [message.chatId, message.senderId] : [message.chatId];
  }

  override async sendText(markdown: string, target?: string): Promise<string> {
    return this.#note(await super.sendText(markdown, target), markdown, target);
  }

  override async sendFile(attachment: Attachment, target?: string): Promise<string> {
    return this.#note(await super.sendFile(attachment, target), `[${attachment.kind} ${attachment.name}]`, target);
  }

  #note(receipt: string, sent: string, target?: string): string {
    if (!target || this.#here.includes(target)) this.sentHere.push(sent);
    return receipt;
  }
}
