import { join } from "node:path";
import { findProfile } from "../config/profile.ts";
import { messageOf } from "../core/errors.ts";
import type { News, Opened, Opening, Saying } from "../core/terminal.ts";
import type { Words } from "../core/words.ts";
import { Connection } from "./connection.ts";
import { History } from "./history.ts";
import { Painter } from "./painter.ts";
import { picturesIn } from "./paths.ts";
import { type Intent, Prompt } from "./prompt.ts";
import { resumeCommand } from "./resume.ts";
import { Screen } from "./screen.ts";
import { themeFor } from "./theme.ts";
import { Transcript } from "./transcript.ts";
import { WORDS } from "./words.ts";

export interface Preferences {
  /** Start by picking a session. */
  resume?: boolean;
  quiet?: boolean;
  theme?: "light" | "dark";
}

/** Resolves when the user has left. */
export function runChat(env: NodeJS.ProcessEnv, opening: Opening, preferences: Preferences): Promise<void> {
  return new Chat(env, opening, preferences).run();
}

class Chat {
  readonly #transcript = new Transcript();
  readonly #prompt: Prompt;
  readonly #connection: Connection;
  #painter: Painter | undefined;
  #leave: () => void = () => undefined;
  /** The session was chosen, and not merely found again after a change of core. */
  #isArriving = true;
  #isUsed = false;

  constructor(
    private readonly env: NodeJS.ProcessEnv,
    private readonly opening: Opening,
    private readonly preferences: Preferences,
  ) {
    this.#prompt = new Prompt(this.#transcript, new History(join(findProfile(env).folder, "typed.ndjson")));
    this.#connection = new Connection(env, opening, {
      onNews: (news): void => this.#hear(news),
      onLost: ({ message }): void => {
        this.#transcript.cutOff();
        this.#transcript.note("attention", `${message} ${WORDS[this.#transcript.language].lost}`);
        this.#painter?.refresh();
      },
    });
  }

  async run(): Promise<void> {
    const { resume, quiet, theme } = this.preferences;
    await this.#connection.use(async (api) => {
      if (!quiet)
        api.tasks().then(
          (words) => this.#showTasks(words),
          () => undefined,
        );
    });
    if (resume) await this.#offerSessions();

    const screen = new Screen((typed, key) => this.#act(this.#prompt.press(typed, key)));
    const painter = new Painter(screen, this.#transcript, this.#prompt, themeFor(theme, this.env));
    this.#painter = painter;
    painter.refresh();
    process.stdout.on("resize", () => painter.redraw());
    await new Promise<void>((leave) => {
      this.#leave = leave;
      for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(signal, () => leave());
      // The window has been closed.
      for (const stream of [process.stdin, process.stdout]) stream.on("error", () => leave());
    });
    this.#transcript.cutOff();
    painter.close();
    await this.#connection.close();
    this.#sayGoodbye();
  }

  #hear(news: News): void {
    this.#transcript.hear(news);
    if (news.type === "opened" && this.#isArriving) this.#arrive(news);
    if (news.type === "start" || news.type === "request" || (news.type === "state" && news.isRemote))
      this.#isUsed = true;
    this.#painter?.refresh();
  }

  #arrive(opened: Opened): void {
    const { entries, language } = this.#transcript;
    this.#isArriving = false;
    this.#isUsed = opened.past.length > 0;
    if (entries.length === 0 && !this.preferences.quiet) entries.push({ kind: "welcome", opened });
    if (opened.caveat) this.#transcript.note("attention", opened.caveat[language]);
    for (const { role, text } of opened.past)
      entries.push(role === "user" ? { kind: "said", text } : { kind: "answer", markdown: text });
  }

  /** They belong to the start screen, and must not land in the middle of an answer. */
  #showTasks(words: Words): void {
    if (this.#transcript.entries.some(({ kind }) => kind === "said")) return;
    this.#transcript.note("faint", words[this.#transcript.language]);
    this.#painter?.refresh();
  }

  #act(intent: Intent | undefined): void {
    this.#painter?.refresh();
    if (!intent) return;
    this.#perform(intent)
      .catch((error) => {
        this.#transcript.note("bad", messageOf(error));
        if (intent.do === "say" && !intent.isOption) this.#prompt.restore(intent.text);
      })
      .finally(() => this.#painter?.refresh());
  }

  async #perform(intent: Intent): Promise<void> {
    switch (intent.do) {
      case "say":
        return intent.isOption ? this.#connection.use((api) => api.say(intent)) : this.#say(intent);
      case "open":
        return this.#open(intent.session);
      case "stop":
        return this.#connection.use((api) => api.say({ text: "/stop" }));
      case "leave":
        return this.#leave();
      case "unfold":
        return this.#painter?.toggleFolding();
      case "redraw":
        return this.#painter?.redraw();
    }
  }

  /** The commands that choose a session are the terminal's own, since its sessions belong to the project. */
  async #say({ text, answers }: Saying): Promise<void> {
    const { entries, state } = this.#transcript;
    const [, command, argument] = /^[/／](\w+)(?:\s+(\S+))?$/.exec(text) ?? [];
    if (command === "quit" || command === "exit") return this.#leave();
    if (!answers || command) entries.push({ kind: "said", text });
    if (command === "resume" && !argument) return this.#offerSessions();
    if (command === "resume" && /^\w+$/.test(argument ?? "")) return this.#open(argument);
    if ((command === "new" || command === "reset") && state?.isRemote) return this.#open(undefined);
    if (command === "remote" && argument === "start" && !state?.isBusy) await this.#connection.preferResident();
    const pictures = picturesIn(text, state?.workspace ?? this.opening.folder);
    await this.#connection.use((api) => api.say({ text, pictures, answers }));
  }

  #open(session: string | undefined): Promise<void> {
    return this.#connection.use(async (api) => {
      this.#isArriving = true;
      await api.open({ folder: this.opening.folder, session }).finally(() => (this.#isArriving = false));
    });
  }

  async #offerSessions(): Promise<void> {
    const listed = await this.#connection.use((api) => api.sessions(this.opening.folder));
    if (listed.length > 0) this.#prompt.listed = listed;
    else this.#transcript.note("faint", WORDS[this.#transcript.language].noSessions);
  }

  #sayGoodbye(): void {
    const { state, language } = this.#transcript;
    const { stillShared, resumeWith } = WORDS[language];
    if (!state || !this.#isUsed) return;
    const command = resumeCommand(this.env, state.session);
    console.log(`\n${state.isRemote ? `${stillShared}\n` : ""}${resumeWith} ${command}`);
  }
}
