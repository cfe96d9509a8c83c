import { MINUTE, SECOND } from "../../core/time.ts";

/** How soon a change of the limit is noticed. */
const LOOK_EVERY_MS = 5 * SECOND;

/** Barks at silence, not at length. A limit of zero minutes is never. */
export class Watchdog {
  #fedAt = performance.now();
  #excuses = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly minutes: () => number,
    private readonly bark: (minutes: number) => void,
  ) {
    this.#look();
  }

  feed(): void {
    this.#fedAt = performance.now();
  }

  /** Silence does not count until the returned function is called. */
  excuse(): () => void {
    this.#excuses++;
    return (): void => {
      this.#excuses--;
      this.feed();
    };
  }

  get isExcused(): boolean {
    return this.#excuses > 0;
  }

  dispose(): void {
    clearTimeout(this.#timer);
  }

  #look(): void {
    if (this.isExcused) this.feed();
    const minutes = this.minutes();
    const leftMs = minutes > 0 ? this.#fedAt + minutes * MINUTE - performance.now() : LOOK_EVERY_MS;
    if (leftMs <= 0) this.bark(minutes);
    else this.#timer = setTimeout(() => this.#look(), Math.min(leftMs, LOOK_EVERY_MS));
  }
}
