import { openTasks } from "../../conversation/commands/tasks.ts";
import { maskData } from "../../core/secrets.ts";
import {
  type ListedSession,
  type News,
  type Opened,
  type Opening,
  type Saying,
  type Sending,
  TERMINAL_USER,
  type TerminalApi,
} from "../../core/terminal.ts";
import { clip } from "../../core/text.ts";
import { type Words, wordsOf } from "../../core/words.ts";
import type { Skill } from "../../skills/skill.ts";
import type { Core } from "../core.ts";
import { inventory, larkSkills } from "./inventory.ts";
import { Seat, shown } from "./seat.ts";
import { sendOut } from "./send.ts";
import { listSessions, type Taken, takeSession } from "./sessions.ts";

const PAST_TURNS = 10;
const PAST_LENGTH = 20_000;

/** Serves one terminal. Secrets are masked here, as they are on the way to a chat. */
export class Attendant implements TerminalApi {
  #seat: Seat | undefined;
  #unwatch: (() => void) | undefined;

  constructor(
    private readonly core: Core,
    private readonly onNews: (news: News) => void,
  ) {}

  async open(opening: Opening): Promise<void> {
    if (this.#seat && this.#seat.session === opening.session) return;
    const fromLark = opening.unattended ? [] : await larkSkills(this.core);
    const taken = takeSession(this.core, opening);
    await this.leave();
    this.#tell({ type: "opened", ...this.#introduce(taken, fromLark) });
    this.#seat = new Seat(this.core, taken, (news) => this.#tell(news));
    // What is meant for the owner's direct chat comes here while nobody is known as the owner.
    this.#unwatch = this.core.pipeline.feed.watch(TERMINAL_USER, (happening) => {
      if (happening.type === "posted") this.#tell(shown(this.core, taken.home, happening.part));
    });
  }

  async say(saying: Saying): Promise<void> {
    if (!this.#seat) throw new Error("no session is open");
    this.#seat.say(saying);
  }

  async sessions(folder: string): Promise<ListedSession[]> {
    return maskData(listSessions(this.core, folder), this.core.setup.mask);
  }

  tasks(): Promise<Words> {
    return openTasks(this.core.setup, this.core.signal).catch(wordsOf);
  }

  send(sending: Sending): Promise<string | undefined> {
    const { link, pipeline, setup } = this.core;
    return sendOut(sending, { ...pipeline, identity: link.identity, mask: setup.mask });
  }

  async leave(): Promise<void> {
    const seat = this.#seat;
    this.#seat = undefined;
    this.#unwatch?.();
    await seat?.leave();
  }

  #introduce({ session, folder, caveat }: Taken, fromLark: Skill[]): Opened {
    const { store, settings, pipeline } = this.core;
    const language = settings.language();
    const added = inventory(this.core, folder, fromLark);
    const entries = store.history
      .load(session)
      .turns.slice(-PAST_TURNS)
      .flatMap((turn) => turn.entries);
    return {
      language,
      caveat,
      ...added,
      commands: [
        ...pipeline.commands.all
          .filter(({ isUnlisted }) => !isUnlisted)
          .map(({ name, summary }) => ({ name, summary: summary[language] })),
        ...added.commands,
      ],
      past: entries.flatMap(({ role, text }) =>
        role !== "tool" && text ? { role, text: clip(text, PAST_LENGTH) } : [],
      ),
    };
  }

  #tell(news: News): void {
    this.onNews(maskData(news, this.core.setup.mask));
  }
}
