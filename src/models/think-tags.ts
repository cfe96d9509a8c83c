import type { RunEvent } from "../core/run.ts";

export type TextEvent = Extract<RunEvent, { type: "text" | "reasoning" | "retract" }>;

const OPEN = "<think>";
const CLOSE = "</think>";
const FENCE = "```";
const MARK = /(`+|\n|<think>|<\/think>)/;

/** Separates reasoning that a model writes into its content from the answer, whichever way the chunks fall. */
export class ThinkTags {
  /** The answer so far. */
  text = "";
  #held = "";
  /** Looking at the end of `text` would copy all of it. */
  #lastSaid = "";
  #thought: string | undefined;
  #hasReasoned = false;
  #hasReasoningField = false;
  /** The backticks that opened the code we are in. A tag in code is only being talked about. */
  #code: string | undefined;
  /** Where a closing tag stands that is a real one after all, if the code around it never closes. */
  #doubtfulClose: number | undefined;

  constructor(private readonly emit: (event: TextEvent) => void) {}

  push(chunk: string): void {
    const pending = this.#held + chunk;
    const end = unfinishedMarkAt(pending);
    this.#held = pending.slice(end);
    this.#take(pending.slice(0, end));
  }

  /** Reasoning that came in a field of its own. Tags inside such a model's answer are ordinary text. */
  pushReasoning(delta: string): void {
    this.#hasReasoningField = true;
    this.emit({ type: "reasoning", delta });
  }

  finish(): void {
    this.#take(this.#held);
    this.#leaveCode();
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
    if (piece === "\n" && !this.#code?.startsWith(FENCE)) this.#leaveCode();
    if (piece.startsWith("`") && (this.#code ?? piece) === piece) {
      this.#code = this.#code ? undefined : piece;
      if (this.#lastSaid === CLOSE) this.#doubtfulClose = undefined;
    }
    const isTag = (piece === OPEN || piece === CLOSE) && !(this.#hasReasoningField && this.text);
    const endsReasoning = isTag && piece === CLOSE && !(this.#hasReasoned && this.text);
    if (this.#code) {
      if (endsReasoning) this.#doubtfulClose ??= this.text.length;
      this.#say(piece);
    } else if (isTag && piece === OPEN) {
      this.#thought = "";
      this.#hasReasoned = true;
    } else if (endsReasoning) this.#retractUpTo(this.text.length);
    else this.#say(piece);
  }

  #leaveCode(): void {
    const close = this.#code ? this.#doubtfulClose : undefined;
    this.#code = this.#doubtfulClose = undefined;
    if (close !== undefined) this.#retractUpTo(close);
  }

  /** The server's template wrote the opener, so everything before the closing tag was reasoning. */
  #retractUpTo(close: number): void {
    const { text } = this;
    this.text = "";
    this.#hasReasoned = true;
    this.#doubtfulClose = undefined;
    this.emit({ type: "retract", length: text.length });
    this.emit({ type: "reasoning", delta: text.slice(0, close) });
    this.#take(text.slice(close + CLOSE.length));
  }

  #say(piece: string): void {
    const delta = this.text ? piece : piece.trimStart();
    this.text += delta;
    this.#lastSaid = piece;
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
