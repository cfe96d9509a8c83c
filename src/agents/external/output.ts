import type { RunEvent } from "../../core/run.ts";
import { clip } from "../../core/text.ts";

const MAX_STEP_OUTPUT_LENGTH = 4000;

/** Joins an agent's messages into one answer. What comes while no turn listens is kept for `onLate`. */
export class Output {
  #listener?: (event: RunEvent) => void;
  #late = "";
  #length = 0;
  #messageStart = 0;

  constructor(private readonly onLate: (text: string) => void) {}

  listen(listener: ((event: RunEvent) => void) | undefined): void {
    this.settle();
    this.#listener = listener;
    this.#length = this.#messageStart = 0;
  }

  emit(event: RunEvent): void {
    if (event.type === "text") this.#write(event.delta);
    else if (event.type === "tool") {
      if (event.status === "running") this.beginMessage();
      this.#listener?.({ ...event, output: event.output && clip(event.output, MAX_STEP_OUTPUT_LENGTH) });
    } else this.#listener?.(event);
  }

  beginMessage(): void {
    this.#messageStart = this.#length;
  }

  retractMessage(): void {
    const length = this.#length - this.#messageStart;
    if (length > 0) this.#listener?.({ type: "retract", length });
    this.#length = this.#messageStart;
    this.#late = this.#late.slice(0, this.#length);
  }

  settle(): void {
    if (this.#listener) return;
    const text = this.#late.trim();
    this.#late = "";
    this.#length = this.#messageStart = 0;
    if (text) this.onLate(text);
  }

  #write(text: string): void {
    if (text === "") return;
    const delta = this.#length > 0 && this.#length === this.#messageStart ? `\n\n${text}` : text;
    this.#length += delta.length;
    if (this.#listener) this.#listener({ type: "text", delta });
    else this.#late += delta;
  }
}
