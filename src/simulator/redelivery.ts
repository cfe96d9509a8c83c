import { HOUR, MINUTE, SECOND } from "../core/time.ts";

/** The platform's second attempts at events that nobody acknowledged. */
export class Redelivery {
  /** The waits before each further attempt, after which the event is dropped. Tests shorten them. */
  afterMs = [15 * SECOND, 5 * MINUTE, HOUR, 6 * HOUR];
  readonly #timers = new Map<string, NodeJS.Timeout>();

  /** Events that are still to be acknowledged or tried again. */
  get pending(): number {
    return this.#timers.size;
  }

  /** Makes an attempt, which says whether anyone was connected, and if so repeats it until `settle` is called. */
  begin(id: string, attempt: () => boolean, repeats: number = 0): void {
    const isRepeated = attempt() || repeats > 0;
    const waitMs = this.afterMs[repeats];
    if (!isRepeated || waitMs === undefined) this.#timers.delete(id);
    else this.#timers.set(id, setTimeout(() => this.begin(id, attempt, repeats + 1), waitMs).unref());
  }

  settle(id: string): void {
    clearTimeout(this.#timers.get(id));
    this.#timers.delete(id);
  }
}
