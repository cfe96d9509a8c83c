import type { RunEvent } from "../../core/run.ts";
import type { Mask } from "../../core/secrets.ts";

/** Only about this much of the end is masked again with each piece, so that a long answer takes linear time. */
const OPEN_LENGTH = 2000;

/** Masks a text that comes in pieces, where a secret may be split between two. */
export class MaskedText {
  #written = "";
  #shown = "";
  /** What came before those. */
  #settled = { written: "", shown: "" };

  constructor(private readonly mask: Mask) {}

  /** The events to pass on in place of this one. */
  pass(event: RunEvent): RunEvent[] {
    if (event.type === "text") this.#written += event.delta;
    else if (event.type === "retract") this.#retract(event.length);
    else return event.type === "end" ? [...this.#show(this.mask(this.#written)), event] : [event];
    const events = this.#show(this.mask(this.#written, "unfinished"));
    if (this.#written.length > 2 * OPEN_LENGTH) this.#settle();
    return events;
  }

  #retract(length: number): void {
    const written = this.#settled.written + this.#written;
    this.#written = written.slice(0, written.length - length);
    this.#shown = this.#settled.shown + this.#shown;
    this.#settled = { written: "", shown: "" };
  }

  #settle(): void {
    const [start, end] = [this.#written.slice(0, -OPEN_LENGTH), this.#written.slice(-OPEN_LENGTH)];
    const [shownStart, shownEnd] = [this.mask(start), this.mask(end, "unfinished")];
    const cutsSecret = shownStart + shownEnd !== this.#shown;
    if (cutsSecret) return;
    this.#settled = { written: this.#settled.written + start, shown: this.#settled.shown + shownStart };
    [this.#written, this.#shown] = [end, shownEnd];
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
