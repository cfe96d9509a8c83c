import type { Database } from "./database.ts";
import type { Notes } from "./notes.ts";
import type { Session } from "./sessions.ts";

/** What ties a session to a terminal. */
export interface Project {
  folder: string;
  /** The chat that holds its choice of agent, model and workspace. */
  chatId: string;
  /** Its conversation in the terminal, to which it returns from the phone. */
  home: string;
}

/** The sessions that have been open in a terminal, and the direct chat with which they can be shared. */
export class Projects {
  constructor(
    private readonly db: Database,
    private readonly notes: Notes,
  ) {}

  of(session: string): Project | undefined {
    return this.notes.get("project", session);
  }

  set(session: string, project: Project): void {
    this.notes.set("project", session, project);
  }

  /** The used ones, latest first. */
  sessionsIn(folder: string, limit: number): Omit<Session, "readUntil">[] {
    return this.db.all(
      `SELECT id, title, used_at AS usedAt FROM notes JOIN sessions ON id = name
       WHERE scope = 'project' AND value ->> 'folder' = ? AND title <> '' ORDER BY used_at DESC LIMIT ?`,
      folder,
      limit,
    );
  }

  directChatOf(ownerId: string): string | undefined {
    return this.notes.get("direct chat", ownerId);
  }

  noteDirectChat(ownerId: string, chatId: string): void {
    if (this.directChatOf(ownerId) !== chatId) this.notes.set("direct chat", ownerId, chatId);
  }

  /** The owner's, for when nobody has looked up who that is. */
  directChats(): string[] {
    return [...this.notes.all<string>("direct chat").values()];
  }
}
