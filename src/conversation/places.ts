import { join } from "node:path";
import type { LiveSettings } from "../config/live-settings.ts";
import type { Person } from "../core/access.ts";
import type { Agent, Placement } from "../core/run.ts";
import type { Store } from "../store/store.ts";

export interface Where {
  conversation: string;
  chatId: string;
}

export interface Assignment {
  agent: Agent;
  place: Placement;
}

/** Which agent works for a chat, with which model, in which folder and session. */
export class Places {
  constructor(
    private readonly store: Store,
    private readonly settings: LiveSettings,
    private readonly agent: Agent,
    private readonly workspace: string,
    private readonly attachments: string,
  ) {}

  of({ conversation, chatId }: Where, { role }: Person, signal: AbortSignal): Assignment {
    const place = {
      session: this.store.sessions.current(conversation).id,
      workspace: this.workspace,
      attachments: join(this.attachments, conversation),
      model: this.store.notes.get<string>(`place ${chatId}`, "model"),
      access: this.settings.access(chatId, role),
      signal,
    };
    return { agent: this.agent, place };
  }

  /** Without a model, the chat goes back to the default. */
  chooseModel(chatId: string, model: string | undefined): void {
    this.store.notes.set(`place ${chatId}`, "model", model);
  }
}
