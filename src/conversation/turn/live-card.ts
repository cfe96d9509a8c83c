import { CallError, type Channel, isPassing, type View } from "../../core/channel.ts";
import { MINUTE } from "../../core/time.ts";
import type { Courier } from "../delivery/courier.ts";

/** Long enough for the ending of a one-piece answer to arrive, so that it costs a single write. */
const HOLD_MS = 8;
const GROWTH = 1.6;
const MAX_GROWTH = 10;
/** In a long turn, the interval is this share of the time so far, up to half a minute. */
const LONG_TURN_SHARE = 1 / 15;
const ADDRESS_POLL_MS = 10;
const MAX_FAILURES = 3;

export interface LiveCardOptions {
  /** The card's entry in the outbox. */
  id: number;
  channel: Channel;
  courier: Courier;
  cadenceMs: number;
  signal: AbortSignal;
}

/** Shows a turn's progress as well as it can: one write in flight, the latest state wins, and ever less often. */
export class LiveCard {
  readonly #openedAt = performance.now();
  /** Rendering waits until a write is due. */
  #latest: (() => View) | undefined;
  #shown = "";
  #shownLength = 0;
  #hasText = false;
  #writes = 0;
  #failures = 0;
  #nextWriteAt: number;
  #timer: NodeJS.Timeout | undefined;
  #state: "idle" | "writing" | "closed" = "idle";

  constructor(private readonly options: LiveCardOptions) {
    this.#nextWriteAt = this.#openedAt + options.cadenceMs;
  }

  show(render: () => View, hasText: boolean): void {
    this.#latest = render;
    if (hasText && !this.#hasText) {
      // The first text does not wait for the interval, and the intervals begin again with it.
      this.#hasText = true;
      this.#writes = 0;
      this.#nextWriteAt = performance.now() + HOLD_MS;
      clearTimeout(this.#timer);
      this.#timer = undefined;
    }
    this.#schedule(this.#nextWriteAt - performance.now());
  }

  close(): void {
    this.#state = "closed";
    clearTimeout(this.#timer);
  }

  #schedule(delayMs: number): void {
    if (this.#state !== "idle" || this.#timer || !this.#latest) return;
    this.#timer = setTimeout(
      () => {
        this.#timer = undefined;
        void this.#write();
      },
      Math.max(0, delayMs),
    );
  }

  async #write(): Promise<void> {
    const { id, channel, courier, cadenceMs, signal } = this.options;
    const card = courier.addressOf(id);
    if (!card) return this.close();
    if (!card.handle && !card.messageId)
      return this.#schedule(Math.max(ADDRESS_POLL_MS, (performance.now() - this.#openedAt) * LONG_TURN_SHARE));

    const render = this.#latest as () => View;
    const view = render();
    this.#latest = undefined;
    if (JSON.stringify(view) === this.#shown) return;

    const longTurnMs = Math.min(MINUTE / 2, (performance.now() - this.#openedAt) * LONG_TURN_SHARE);
    const intervalMs = Math.max(longTurnMs, cadenceMs * Math.min(MAX_GROWTH, GROWTH ** this.#writes));
    // The new text is typed out over the time until the next write.
    const added = view.markdown.length - this.#shownLength;
    const speed = this.#writes > 0 && added > 0 ? (1000 * added) / intervalMs : undefined;
    this.#writes++;
    this.#nextWriteAt = performance.now() + intervalMs;
    this.#state = "writing";
    try {
      await channel.preview(card, view, speed, signal);
      [this.#shown, this.#shownLength, this.#failures] = [JSON.stringify(view), view.markdown.length, 0];
    } catch (error) {
      this.#latest ??= render;
      if (this.#state === "writing") this.#recover(error, card.handle !== undefined);
    }
    if (this.#state === "writing") this.#state = "idle";
    this.#schedule(this.#nextWriteAt - performance.now());
  }

  /** From CardKit to patching, and from patching to waiting for the final answer. */
  #recover(error: unknown, wasEntity: boolean): void {
    const { id, courier } = this.options;
    const isAboutTheWay = error instanceof CallError && error.kind !== "audit" && error.kind !== "quota";
    if (isPassing(error) && (!wasEntity || ++this.#failures < MAX_FAILURES)) return;
    if (!wasEntity || !isAboutTheWay) this.close();
    else if (courier.addressOf(id)?.messageId) courier.patchFromNowOn(id);
  }
}
