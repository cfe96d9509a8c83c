import type { Asker, Ruling } from "../../core/ask.ts";
import { MINUTE } from "../../core/time.ts";

/** The longest delay that a timer takes. */
const MAX_DELAY_MS = 2 ** 31 - 1;

/** Barks at silence, not at length. Zero minutes is never. */
export class Watchdog {
  readonly #timer: NodeJS.Timeout;
  #asking = 0;

  constructor(minutes: number, bark: () => void) {
    this.#timer = setTimeout(
      () => this.#asking === 0 && minutes > 0 && bark(),
      Math.min(MAX_DELAY_MS, minutes * MINUTE || MAX_DELAY_MS),
    );
  }

  feed(): void {
    this.#timer.refresh();
  }

  excusing(asker: Asker): Asker {
    return {
      approve: (approval, signal): Promise<Ruling> => this.#while(asker.approve(approval, signal)),
      ask: (question, signal): Promise<string | undefined> => this.#while(asker.ask(question, signal)),
    };
  }

  dispose(): void {
    clearTimeout(this.#timer);
  }

  #while<Answer>(waiting: Promise<Answer>): Promise<Answer> {
    this.#asking++;
    return waiting.finally(() => {
      this.#asking--;
      this.feed();
    });
  }
}
