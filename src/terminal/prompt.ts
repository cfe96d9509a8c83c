import type { Key } from "node:readline";
import type { ListedSession, Saying } from "../core/terminal.ts";
import { type Draft, EMPTY_DRAFT, edited, inserted, movedByLine, nameOf } from "./editor.ts";
import type { History } from "./history.ts";
import { type Choice, completions, type Menu, replies, sessions } from "./menu.ts";
import type { Transcript } from "./transcript.ts";

export type Intent =
  ({ do: "say" } & Saying) | { do: "open"; session: string } | { do: "stop" | "leave" | "unfold" | "redraw" };

/** Turns keys into a draft, and into what the user wants done. */
export class Prompt {
  draft: Draft = EMPTY_DRAFT;
  /** Set while a session is being picked. */
  listed: ListedSession[] | undefined;
  isAboutToLeave = false;
  #pasted: string | undefined;
  #completion: "auto" | "asked" | "dismissed" = "auto";
  /** The request that was on show when the draft was begun. One that comes up later has not been read. */
  #answering: string | undefined;
  #chosen: { code?: string; index: number } | undefined;

  constructor(
    private readonly transcript: Transcript,
    private readonly history: History,
  ) {}

  get text(): string {
    return this.draft.before + this.draft.after;
  }

  get menu(): Menu | undefined {
    const { requests, opened, state, language } = this.transcript;
    if (this.listed) return sessions(this.listed, this.text, language);
    const mayComplete = opened && state && this.#completion !== "dismissed" && !this.history.isBrowsing;
    const offered =
      mayComplete && completions(this.draft.before, opened, state.workspace, this.#completion === "asked");
    if (offered && offered.choices.length > 0) return offered;
    return requests[0] && replies(requests[0], language);
  }

  /** No reply is chosen until the user moves to it, so a stray Enter approves nothing. */
  get selection(): number | undefined {
    const chosen = this.#chosen?.code === this.#shownCode ? this.#chosen?.index : undefined;
    return chosen ?? (this.menu?.kind === "replies" ? undefined : 0);
  }

  press(typed: string | undefined, key: Key): Intent | undefined {
    const name = nameOf(key);
    if (name === "paste-start" || this.#pasted !== undefined) return this.#paste(name, key.sequence ?? "");
    const wasAboutToLeave = this.isAboutToLeave;
    this.isAboutToLeave = false;
    if (name === "return") return this.#enter();
    if (name === "escape") return this.#escape();
    if (name === "C-c") return wasAboutToLeave ? { do: "leave" } : this.#interrupt();
    if (name === "C-d" && this.text === "") return { do: "leave" };
    if (name === "C-o" || name === "C-l") return { do: name === "C-o" ? "unfold" : "redraw" };
    if (name === "tab") this.#complete();
    else if (name === "up" || name === "down") this.#move(name === "up" ? -1 : 1);
    else {
      const isText = typed !== undefined && !/\p{Cc}/u.test(typed);
      this.#change(edited(this.draft, name) ?? (isText ? inserted(this.draft, typed) : this.draft));
    }
    return undefined;
  }

  /** Gives back a message that was refused. */
  restore(text: string): void {
    if (this.text === "") this.#change({ before: text, after: "" });
  }

  get #shownCode(): string | undefined {
    return this.transcript.requests[0]?.code;
  }

  get #choice(): Choice | undefined {
    return this.menu?.choices[this.selection ?? -1];
  }

  #change(draft: Draft): void {
    if (this.text === "") this.#answering = this.#shownCode;
    this.draft = draft;
    this.#chosen = undefined;
    this.#completion = "auto";
    this.history.leave();
  }

  #paste(name: string, sequence: string): undefined {
    if (name !== "paste-end") this.#pasted = name === "paste-start" ? "" : this.#pasted + sequence;
    else {
      this.#change(inserted(this.draft, (this.#pasted ?? "").replace(/\r\n?/g, "\n")));
      this.#pasted = undefined;
    }
  }

  #enter(): Intent | undefined {
    const [kind, choice, { before, after }] = [this.menu?.kind, this.#choice, this.draft];
    if (kind === "sessions") {
      if (choice) this.#escape();
      return choice && { do: "open", session: choice.value };
    }
    if (kind === "completions" && choice && choice.value.trim() !== before.replace("／", "/"))
      return void this.#change({ before: choice.value, after });
    if (before.endsWith("\\")) return void this.#change({ before: `${before.slice(0, -1)}\n`, after });
    const text = this.text.trim();
    if (kind === "replies" && choice && !text) {
      this.#chosen = undefined;
      return { do: "say", text: choice.value, answers: this.#shownCode, isOption: true };
    }
    if (!text) return undefined;
    const answers = this.#answering;
    if (!answers) this.history.add(text);
    this.#change(EMPTY_DRAFT);
    return { do: "say", text, answers };
  }

  #escape(): Intent | undefined {
    if (this.listed) {
      this.listed = undefined;
      this.#change(EMPTY_DRAFT);
    } else if (this.menu?.kind === "completions") this.#completion = "dismissed";
    else if (this.transcript.state?.isBusy) return { do: "stop" };
    return undefined;
  }

  #interrupt(): Intent | undefined {
    if (this.text !== "") return void this.#change(EMPTY_DRAFT);
    this.isAboutToLeave = true;
    return this.#escape();
  }

  #complete(): void {
    const wasOffered = this.menu?.kind === "completions";
    if (!wasOffered) this.#completion = "asked";
    const [menu, choice] = [this.menu, this.#choice];
    if (choice && menu?.kind === "completions" && (wasOffered || menu.choices.length === 1))
      this.#change({ before: choice.value, after: this.draft.after });
  }

  #move(step: -1 | 1): void {
    const { kind, choices = [] } = this.menu ?? {};
    if (choices.length > 0 && (kind !== "replies" || this.text === "")) {
      const from = this.selection ?? (step > 0 ? -1 : 0);
      this.#chosen = { code: this.#shownCode, index: (from + step + choices.length) % choices.length };
    } else {
      if (this.text === "") this.#answering = this.#shownCode;
      this.draft = movedByLine(this.draft, step) ?? { before: this.history.step(step, this.text), after: "" };
    }
  }
}
