import { ENDINGS, failure } from "../conversation/turn/presentation.ts";
import type { View } from "../core/channel.ts";
import type { RunEvent, ToolStep } from "../core/run.ts";
import type { Asked, News, Opened, SessionState } from "../core/terminal.ts";
import type { Language } from "../core/words.ts";
import { finishedLength } from "./markdown.ts";
import { harmless } from "./text.ts";

const SHORT_BLOCK = 2000;

export type Entry =
  | { kind: "welcome"; opened: Opened }
  | { kind: "said"; text: string; isFromFeishu?: boolean }
  | { kind: "answer"; markdown: string }
  | { kind: "tool"; step: ToolStep }
  | { kind: "request"; asked: Asked }
  | { kind: "view"; view: View }
  | { kind: "note"; tone: "faint" | "attention" | "bad"; markdown: string };

/** What the news adds up to. Entries are final, so they can scroll away; the rest is redrawn. */
export class Transcript {
  entries: Entry[] = [];
  /** Counts the times that entries were taken back, after which everything must be drawn again. */
  revision = 0;
  opened: Opened | undefined;
  state: SessionState | undefined;
  /** The block of the answer that is still being written. */
  tail = "";
  running: ToolStep[] = [];
  requests: Asked[] = [];
  isThinking = false;
  startedAt = Date.now();
  tokensUsed: number | undefined;
  /** The first entry of the running turn. */
  #turnStart: number | undefined;
  #parsedLength = 0;

  get language(): Language {
    return this.opened?.language ?? "en";
  }

  note(tone: "faint" | "attention" | "bad", markdown: string): void {
    this.entries.push({ kind: "note", tone, markdown });
  }

  hear(news: News): void {
    switch (news.type) {
      case "opened":
        this.cutOff();
        this.opened = news;
        break;
      case "state":
        if (news.session !== this.state?.session) [this.tokensUsed, this.requests] = [undefined, []];
        if (news.isBusy && !this.state?.isBusy) this.startedAt = Date.now();
        this.state = news;
        break;
      case "start":
        this.#turnStart = this.entries.length;
        this.tail = "";
        break;
      case "message":
        this.entries.push({ kind: "said", text: news.text, isFromFeishu: true });
        break;
      case "request":
        this.#finishBlock();
        if (this.requests.push(news) === 1) this.entries.push({ kind: "request", asked: news });
        break;
      case "settled":
        this.#settle(news.code, news.outcome[this.language]);
        break;
      case "view":
        this.entries.push({ kind: "view", view: news.view });
        break;
      case "file":
        this.entries.push({ kind: "view", view: { markdown: "", footer: `→ ${news.path}` } });
        break;
      default:
        this.isThinking = news.type === "reasoning";
        this.#fold(news);
    }
  }

  /** Nothing more will be heard of what was going on. */
  cutOff(): void {
    this.#endTurn();
    this.requests = [];
    if (this.state) this.state = { ...this.state, isBusy: false };
  }

  #fold(event: RunEvent): void {
    if (event.type === "text") this.#write(harmless(event.delta.replaceAll("\r", " ")));
    else if (event.type === "retract") this.#retract(event.length);
    else if (event.type === "tool") this.#step(event);
    else if (event.type === "usage") this.tokensUsed = event.inputTokens + event.outputTokens;
    else if (event.type === "notice") this.note("attention", event.notice[this.language]);
    else if (event.type === "end") {
      this.#endTurn();
      if (event.outcome === "failed") this.note("bad", failure(event.reason)[this.language]);
      if (event.outcome === "stopped") this.note("faint", ENDINGS.stopped[this.language]);
    }
  }

  #write(delta: string): void {
    this.tail += delta;
    // Parsing a long block again with each line would take quadratic time.
    if (this.tail.length > SHORT_BLOCK && this.tail.length < 1.2 * this.#parsedLength) return;
    if (!this.tail.slice(-8 - delta.length).includes("\n")) return;
    this.#finishBlock(finishedLength(this.tail));
    this.#parsedLength = this.tail.length;
  }

  #finishBlock(length: number = this.tail.length): void {
    if (length > 0) this.entries.push({ kind: "answer", markdown: this.tail.slice(0, length) });
    this.tail = this.tail.slice(length);
  }

  #retract(length: number): void {
    while (this.tail.length < length) {
      const index = this.entries.findLastIndex(({ kind }) => kind === "answer");
      const entry = this.entries[index];
      if (entry?.kind !== "answer" || index < (this.#turnStart ?? 0)) break;
      this.entries.splice(index, 1);
      this.tail = entry.markdown + this.tail;
      this.revision++;
    }
    this.tail = this.tail.slice(0, Math.max(0, this.tail.length - length));
  }

  #step(step: ToolStep): void {
    this.#finishBlock();
    this.running = this.running.filter(({ callId }) => callId !== step.callId);
    if (step.status === "running") this.running.push(step);
    else this.entries.push({ kind: "tool", step });
  }

  /** One request is on show at a time, so that it is plain which one a reply is for. */
  #settle(code: string, outcome: string): void {
    const wasShown = this.requests[0]?.code === code;
    this.requests = this.requests.filter((asked) => asked.code !== code);
    if (!wasShown) return;
    if (outcome) this.note("faint", outcome);
    if (this.requests[0]) this.entries.push({ kind: "request", asked: this.requests[0] });
  }

  #endTurn(): void {
    this.#finishBlock();
    for (const step of this.running) this.#step({ ...step, status: "failed" });
    this.isThinking = false;
  }
}
