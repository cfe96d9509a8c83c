import { DAY } from "../../core/time.ts";
import type { Notes } from "../../store/notes.ts";

/**
 * A daily allowance of calls that outlives restarts. Half can be spent at once and half comes back evenly, so a
 * connection that drops every few minutes cannot use up the day in an hour.
 */
export class Budget {
  readonly #costMs: number;

  constructor(
    private readonly notes: Notes,
    dailyCalls: number,
  ) {
    this.#costMs = Math.min(DAY, (2 * DAY) / dailyCalls);
  }

  /** How long until the next call is covered. */
  get waitMs(): number {
    return Math.max(0, this.#debtMs() + this.#costMs - DAY);
  }

  get callsLeft(): number {
    return Math.floor((DAY - this.#debtMs()) / this.#costMs);
  }

  spend(): void {
    this.notes.set("catch-up", "paid until", Date.now() + this.#debtMs() + this.#costMs);
  }

  /** Bounded, so that neither one long listing nor a clock set back stops catch-up for days. */
  #debtMs(): number {
    return Math.min(1.5 * DAY, Math.max(0, (this.notes.get<number>("catch-up", "paid until") ?? 0) - Date.now()));
  }
}
