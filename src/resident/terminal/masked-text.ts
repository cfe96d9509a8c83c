import type { RunEvent } from "../../core/run.ts";
import type { Mask } from "../../core/secrets.ts";

/** Masks a text that comes in pieces, where a secret may be split between two. */
export class MaskedText {
  #written = "";
  #shown = "";

  constructor(private readonly mask: Mask) {}

  /** The events to pass on in place of this one. */
  pass(event: RunEvent): RunEvent[] {
    if (event.type === "text") this.#written += event.delta;
    else if (event.type === "retract") this.#written = this.#written.slice(0, this.#written.length - event.length);
    else return event.type === "end" ? [...this.#show(this.mask(this.#written)), event] : [event];
    return this.#show(this.mask(this.#written, "unfinished"));
  }

  #show(text: string): RunEvent[] {
    let kept = text.startsWith(this.#shown) ? this.#shown.length : 0;
    while (kept < this.#shown.length && text[kept] === this.#shown[kept]) kept++;
    const events: RunEvent[] = [];
    if (kept < this.#shown.length) events.push({ type: "retract", length: this.#shown.length - kept });
    if (kept < text.length) events.push({ type: "text", delta: text.slice(kept) });
    this.#shown = text;
    return events;
  }
}
