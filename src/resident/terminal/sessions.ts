// Which session a terminal gets, and in which folder.
import { createHash, randomBytes } from "node:crypto";
import { bestRealPath, objectionTo } from "../../config/folders.ts";
import { SetupError } from "../../core/errors.ts";
import { code } from "../../core/markdown.ts";
import { type ListedSession, type Opening, TERMINAL_PREFIX, TERMINAL_USER } from "../../core/terminal.ts";
import type { Words } from "../../core/words.ts";
import type { Project } from "../../store/projects.ts";
import type { Core } from "../core.ts";
import { hold } from "./hold.ts";

const SESSIONS_LISTED = 20;
export const OWNER = { id: TERMINAL_USER, role: "owner" } as const;

/** A session that a terminal has to itself. */
export interface Taken extends Project {
  session: string;
  caveat?: Words;
  release(): void;
}

export function takeSession(core: Core, opening: Opening): Taken {
  const { db, sessions, projects } = core.store;
  if (opening.session !== undefined) return takeExisting(core, opening.session, opening);
  const { folder, caveat } = projectFolder(core, opening.folder);
  if (opening.latest) {
    const [latest] = projects.sessionsIn(folder, 1);
    if (!latest) throw new SetupError(`There is no session in ${folder} to continue.`);
    return { ...takeExisting(core, latest.id, opening), caveat };
  }
  return db.transaction(() => {
    const project = newProject(core, folder, folder);
    const { id: session } = sessions.begin(project.home, 0);
    projects.set(session, project);
    return { ...project, session, caveat, release: hold(core, project.home) as () => void };
  });
}

/** The project's own, and those of the owner's direct chat. */
export function listSessions(core: Core, folder: string): ListedSession[] {
  const { sessions, projects } = core.store;
  const inFeishu = projects
    .directChats()
    .flatMap((chat) => sessions.recent(chat, SESSIONS_LISTED))
    .filter(({ id }) => !projects.of(id));
  return [...projects.sessionsIn(projectFolder(core, folder).folder, SESSIONS_LISTED), ...inFeishu]
    .map(({ id, title, usedAt }) => ({ id, title, usedAt, isInFeishu: !projects.of(id) }))
    .sort((a, b) => b.usedAt - a.usedAt);
}

export function placeOf(conversation: string): { conversation: string; chatId: string; threadId?: string } {
  const [chatId = "", threadId] = conversation.split(".");
  return { conversation, chatId, threadId };
}

function takeExisting(core: Core, session: string, { unattended }: Opening): Taken {
  const { db, inbox, sessions, projects } = core.store;
  return db.transaction(() => {
    const now = sessions.conversationOf(session);
    if (!now) throw new SetupError(`There is no session "${session}". \`roost -r\` lists this project's.`);
    const known = projects.of(session);
    const isCurrent = sessions.current(now).id === session;
    const staysShared = known && isCurrent && core.hearsFeishu && !unattended;
    if (isCurrent && now !== known?.home && !staysShared && inbox.hasUnfinished(now))
      throw new SetupError(`Session ${session} has unfinished messages in Feishu. Let them finish, or /stop them.`);

    let project = known ?? adopt(core, session, placeOf(now).chatId);
    // An earlier session need not wait for the terminal that has gone on to a later one.
    if (!isCurrent && now === project.home) project = { ...project, home: newThread(project.chatId) };
    const release = hold(core, project.home);
    if (!release) throw new SetupError(`Session ${session} is open in another terminal.`);
    projects.set(session, project);
    if (!staysShared) sessions.move(session, project.home);
    // The chat would otherwise fall back into a session that was left long ago.
    if (!known && isCurrent) sessions.begin(now, Date.now());
    return { ...project, session, release };
  });
}

/** A session from Feishu brings its folder and its agent along. */
function adopt(core: Core, session: string, chatId: string): Project {
  const { places } = core.pipeline;
  const { path, launcher } = places.workspaceOf(chatId);
  if (launcher) throw new SetupError(`Session ${session} works on another machine, so it stays in Feishu.`);
  const project = newProject(core, path, session);
  places.chooseAgent(project.chatId, places.agentOf(chatId));
  return project;
}

/** A project is a chat, with its own choice of agent and model. Each terminal is a thread in it. */
function newProject({ pipeline }: Core, folder: string, key: string): Project {
  const chatId = TERMINAL_PREFIX + createHash("sha256").update(key).digest("hex").slice(0, 12);
  pipeline.places.chooseWorkspace(chatId, { path: folder });
  return { folder, chatId, home: newThread(chatId) };
}

function newThread(chatId: string): string {
  return `${chatId}.${randomBytes(6).toString("hex")}`;
}

function projectFolder({ setup: { folders } }: Core, asked: string): { folder: string; caveat?: Words } {
  const folder = bestRealPath(asked);
  const objection = objectionTo(folder, folders);
  if (!objection) return { folder };
  const caveat = {
    en: `${code(folder)} ${objection.en}. Working in ${code(folders.workspace)}.`,
    zh: `${code(folder)} ${objection.zh}，工作区改为 ${code(folders.workspace)}。`,
  };
  return { folder: folders.workspace, caveat };
}
