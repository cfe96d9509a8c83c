import type { Settings } from "../../config/settings.ts";
import type { Channel, Part, TextPart, View } from "../../core/channel.ts";
import { codeBlock } from "../../core/markdown.ts";
import { conversationOf, type Destination, type Incoming, replyDestination } from "../../core/message.ts";
import type { Economy } from "../../core/quota.ts";
import type { RunEnd, RunView } from "../../core/run.ts";
import type { Language } from "../../core/words.ts";
import type { Outbox } from "../../store/outbox.ts";
import type { Composer, Speech } from "../delivery/composer.ts";
import type { Courier } from "../delivery/courier.ts";
import { retryButton } from "../notices.ts";
import { LiveCard } from "./live-card.ts";
import {
  answerText,
  type Detail,
  ENDINGS,
  FINISHED_ABOVE,
  failure,
  footer,
  inProgress,
  placeholder,
  stepsOf,
} from "./presentation.ts";
import { TurnSender } from "./sender.ts";

const THRIFTY_SLOWDOWN = 5;

type Finished = RunView & { end: RunEnd };

export interface ReplyOptions {
  channel: Channel;
  composer: Composer;
  courier: Courier;
  outbox: Outbox;
  style: Settings["reply"];
  economy: Economy;
  signal: AbortSignal;
}

/** Where a turn shows its work. */
export type Outlet = Pick<Reply, keyof Reply>;

/** Everything that one turn shows in its chat. */
export class Reply {
  readonly sender: TurnSender;
  readonly #to: Destination;
  readonly #language: Language;
  readonly #startedAt = performance.now();
  #isWaiting = false;
  /** A request has come between the card and the end of the chat. */
  #hasAsked = false;
  #card: { id: number; live: LiveCard } | undefined;

  constructor(
    message: Incoming,
    private readonly options: ReplyOptions,
  ) {
    this.sender = new TurnSender(message, options.composer, options.courier);
    this.#to = replyDestination(message);
    this.#language = options.composer.languageOf(message.chatId);
  }

  get card(): number | undefined {
    return this.#card?.id;
  }

  /** A turn that starts again after a crash goes on in the card that it had. */
  open(): void {
    const { channel, courier, outbox, style, economy, signal } = this.options;
    const waiting: Part = { kind: "text", view: placeholder(this.#language), form: "live", isPlaceholder: true };
    const isStreaming = style.streaming && economy !== "minimal" && !this.#to.commenter;
    const id =
      outbox.openTurnCard(conversationOf(this.#to))?.id ??
      (isStreaming ? courier.post(this.#to, [waiting], { openFor: "turn" })[0] : undefined);
    const cadenceMs = style.cadenceMs * (economy === "normal" ? 1 : THRIFTY_SLOWDOWN);
    if (id !== undefined) this.#card = { id, live: new LiveCard({ id, channel, courier, cadenceMs, signal }) };
  }

  show(run: RunView): void {
    if (run.text === "" && run.steps.length === 0 && !this.#hasAsked) return;
    const render = (): View =>
      this.options.composer.preview(
        this.#to.id,
        inProgress(run, this.#detailIn("card"), this.#isWaiting, this.#language),
      );
    this.#card?.live.show(render, run.text !== "");
  }

  showWaiting(run: RunView, isWaiting: boolean): void {
    this.#isWaiting = isWaiting;
    this.#hasAsked = true;
    this.show(run);
  }

  /** The card stays open, for the next resident. */
  abandon(): void {
    this.#card?.live.close();
  }

  finish(run: Finished, turnId: number): void {
    this.abandon();
    const parts = this.#card ? this.#closeCard(this.#card.id, run, turnId) : this.#withoutCard(run, turnId);
    this.options.courier.post(this.#to, parts, { reportTo: this.#to, isShownLive: true });
  }

  /** Returns the new messages that follow the card. An edit rings no phone, so a failure or a long turn gets one. */
  #closeCard(id: number, run: Finished, turnId: number): Part[] {
    const { courier, style } = this.options;
    const { end } = run;
    const answer = answerText(run, this.#language);
    const [first, ...rest] = this.#framed(run, answer || ENDINGS[end.outcome][this.#language]);
    const others = [...rest, ...this.sender.unsentPictures(), ...this.#stepsMessage(run)];
    courier.close(id, first.view, answer !== "" || end.outcome !== "failed");

    if (end.outcome === "failed") {
      const markdown = failure(end.reason)[this.#language];
      return [...others, ...this.#say(() => ({ markdown, buttons: [retryButton(turnId, this.#language)] }))];
    }
    const isOutOfSight = this.#hasAsked || performance.now() - this.#startedAt >= style.ringAfterSeconds * 1000;
    return end.outcome === "completed" && isOutOfSight && others.length === 0 ? this.#say(FINISHED_ABOVE) : others;
  }

  #withoutCard(run: Finished, turnId: number): Part[] {
    const { end } = run;
    const before = [...this.#stepsMessage(run), ...this.sender.unsentPictures()];
    const answer = answerText(run, this.#language, end.outcome === "failed" ? failure(end.reason) : undefined);
    const isSaid = end.outcome === "completed" && (before.length > 0 || this.sender.hasSentHere);
    if (!answer && isSaid) return before;
    return [
      ...before,
      ...this.#framed(
        run,
        answer || ENDINGS[end.outcome][this.#language],
        end.outcome === "failed" ? turnId : undefined,
      ),
    ];
  }

  #framed(run: RunView, markdown: string, retryOf?: number): [TextPart, ...Part[]] {
    return this.#say((language) => ({
      markdown,
      steps: stepsOf(run, this.#detailIn("card"), language),
      buttons: retryOf === undefined ? undefined : [retryButton(retryOf, language)],
      footer: footer(run, performance.now() - this.#startedAt, language),
    }));
  }

  #stepsMessage(run: RunView): Part[] {
    const steps = stepsOf(run, this.#detailIn("message"), this.#language);
    return steps ? this.#say(() => ({ title: steps.title, markdown: codeBlock(steps.lines.join("\n")) })) : [];
  }

  #detailIn(place: "card" | "message"): Detail {
    const { process, processIn } = this.options.style;
    return processIn === place ? process : "off";
  }

  #say(speech: Speech): [TextPart, ...Part[]] {
    return this.options.composer.say(this.#to.id, speech);
  }
}
