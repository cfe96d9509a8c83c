import type { RunEvent } from "../core/run.ts";

export type TextEvent = Extract<RunEvent, { type: "text" | "reasoning" | "retract" }>;

const OPEN = "<think>";
const CLOSE = "</think>";
const MARK = /(`+|<think>|<\/think>)/;

/** Separates reasoning that a model writes into its content from the answer, whichever way the chunks fall. */
export class ThinkTags {
  /** The answer so far. */
  text = "";
  #held = "";
  #thought: string | undefined;
  #sawTag = false;
  /** The backticks that opened the code we are in. A tag in code is only being talked about. */
  #code: string | undefined;

  constructor(private readonly emit: (event: TextEvent) => void) {}

  push(chunk: string): void {
    const pending = this.#held + chunk;
    const end = unfinishedMarkAt(pending);
    this.#held = pending.slice(end);
    this.#take(pending.slice(0, end));
  }

  finish(): void {
    this.#take(this.#held);
    // In the middle of an answer, an opener that never closes was ordinary text.
    if (this.#thought !== undefined && this.text) this.#say(OPEN + this.#thought);
  }

  #take(text: string): void {
    for (const piece of text.split(MARK).filter(Boolean)) {
      if (this.#thought === undefined) this.#answer(piece);
      else if (piece === CLOSE) this.#thought = undefined;
      else {
        this.#thought += piece;
        this.emit({ type: "reasoning", delta: piece });
      }
    }
  }

  #answer(piece: string): void {
    if (piece.startsWith("`") && (this.#code ?? piece) === piece) this.#code = this.#code ? undefined : piece;
    if (this.#code || (piece !== OPEN && piece !== CLOSE)) {
      this.#say(piece);
      return;
    }
    if (piece === OPEN) this.#thought = "";
    else if (!this.#sawTag && this.text) {
      // The server's template wrote the opener, so everything so far was reasoning.
      this.emit({ type: "retract", length: this.text.length });
      this.emit({ type: "reasoning", delta: this.text });
      this.text = "";
    }
    this.#sawTag = true;
  }

  #say(piece: string): void {
    const delta = this.text ? piece : piece.trimStart();
    this.text += delta;
    if (delta) this.emit({ type: "text", delta });
  }
}

/** Where a tag or a run of backticks begins that the next chunk might continue. */
function unfinishedMarkAt(text: string): number {
  const tag = text.lastIndexOf("<");
  const tail = text.slice(tag);
  if (tag >= 0 && [OPEN, CLOSE].some((mark) => mark !== tail && mark.startsWith(tail))) return tag;
  let end = text.length;
  while (text[end - 1] === "`") end--;
  return end;
}
