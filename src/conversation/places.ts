import { join } from "node:path";
import type { Roster } from "../agents/roster.ts";
import type { LiveSettings } from "../config/live-settings.ts";
import type { Workspace, WorkspaceChoice, Workspaces } from "../config/workspaces.ts";
import type { Person } from "../core/access.ts";
import type { Agent, Placement } from "../core/run.ts";
import { Trouble } from "../core/words.ts";
import type { Store } from "../store/store.ts";

export interface Where {
  conversation: string;
  chatId: string;
}

export interface Assignment {
  name: string;
  agent: Agent;
  place: Placement;
}

export interface PlacesOptions {
  store: Store;
  settings: LiveSettings;
  roster: Roster;
  workspaces: Workspaces;
  /** The real path of the folder that holds each conversation's attachments. */
  attachments: string;
}

/** Which agent works for a chat, with which model, in which folder and session. */
export class Places {
  constructor(private readonly options: PlacesOptions) {}

  of(where: Where, { role }: Person, signal: AbortSignal): Assignment {
    const { store, settings, roster, attachments } = this.options;
    const { conversation } = where;
    const chatId = this.chooserFor(where);
    const name = this.agentOf(chatId);
    const { path, launcher } = this.workspaceOf(chatId);
    const place = {
      session: store.sessions.currentFor(conversation, role).id,
      workspace: path,
      launcher,
      attachments: join(attachments, conversation),
      model: this.#chosen<string>(chatId, `model of ${name}`),
      access: settings.access(where.chatId, role),
      signal,
    };
    return { name, agent: roster.get(name), place };
  }

  /** Checked before each turn, since a folder can go, or become a link, after it was chosen. */
  ready(assignment: Assignment): Assignment {
    const { name, place } = assignment;
    if (!place.launcher)
      return { ...assignment, place: { ...place, workspace: this.options.workspaces.check(place.workspace) } };
    if (name !== "builtin") return assignment;
    throw new Trouble({
      en: "this workspace is on another machine, where only a coding agent can work. Choose one with `/agent`",
      zh: "这个工作区在另一台机器上，只有编程智能体可以使用。请用 `/agent` 切换",
    });
  }

  /** The chat whose choices hold. A terminal's session keeps those of its project while it is shared with Feishu. */
  chooserFor({ conversation, chatId }: Where): string {
    const { sessions, projects } = this.options.store;
    return projects.of(sessions.current(conversation).id)?.chatId ?? chatId;
  }

  agentOf(chatId: string): string {
    const chosen = this.#chosen<string>(chatId, "agent");
    return chosen && this.options.roster.names.includes(chosen) ? chosen : this.options.settings.configured.agent;
  }

  workspaceOf(chatId: string): Workspace {
    return this.options.workspaces.resolve(this.workspaceChoice(chatId));
  }

  workspaceChoice(chatId: string): WorkspaceChoice | undefined {
    return this.#chosen(chatId, "workspace");
  }

  /** In each of these, nothing takes the chat back to the default. */
  chooseAgent(chatId: string, name: string | undefined): void {
    this.#choose(chatId, "agent", name);
  }

  chooseModel(chatId: string, model: string | undefined): void {
    this.#choose(chatId, `model of ${this.agentOf(chatId)}`, model);
  }

  chooseWorkspace(chatId: string, choice: WorkspaceChoice | undefined): void {
    this.#choose(chatId, "workspace", choice);
  }

  #chosen<Value>(chatId: string, what: string): Value | undefined {
    return this.options.store.notes.get(`place ${chatId}`, what);
  }

  #choose(chatId: string, what: string, value: unknown): void {
    this.options.store.notes.set(`place ${chatId}`, what, value);
  }
}
