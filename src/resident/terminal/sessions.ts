// Which session a terminal gets, and in which folder.
import { createHash, randomBytes } from "node:crypto";
import { prepareFolders } from "../../config/folders.ts";
import { SetupError } from "../../core/errors.ts";
import { code } from "../../core/markdown.ts";
import { type ListedSession, type Opening, TERMINAL_PREFIX, TERMINAL_USER } from "../../core/terminal.ts";
import type { Words } from "../../core/words.ts";
import type { Project } from "../../store/projects.ts";
import type { Core } from "./core.ts";
import { hold } from "./hold.ts";

const SESSIONS_LISTED = 20;
const OWNER = { id: TERMINAL_USER, role: "owner" } as const;

/** A session that a terminal has to itself. */
export interface Taken extends Project {
  session: string;
  caveat?: Words;
  release(): void;
}

export function takeSession(core: Core, opening: Opening): Taken {
  const { db, sessions, projects } = core.store;
  const { folder, caveat } = projectFolder(core, opening.folder);
  const wanted = opening.session ?? (opening.latest ? projects.sessionsIn(folder, 1)[0]?.id : undefined);
  if (wanted !== undefined)
    return { ...takeExisting(core, wanted, opening), caveat: opening.latest ? caveat : undefined };
  if (opening.latest) throw new SetupError(`There is no session in ${folder} to continue.`);

  const home = newConversation(folder);
  const release = hold(core, home) as () => void;
  return db.transaction(() => {
    const { id: session } = sessions.begin(home, 0);
    projects.set(session, { folder, home });
    return { session, folder, home, caveat, release };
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
  const now = projects.conversationOf(session);
  if (!now) throw new SetupError(`There is no session "${session}". \`roost -r\` lists this project's.`);
  const known = projects.of(session);
  const folder = checked(
    core,
    known?.folder ?? core.pipeline.places.of(placeOf(now), OWNER, core.signal).place.workspace,
  );
  const isCurrent = sessions.current(now).id === session;
  // An earlier session must not wait for the terminal that has gone on to a later one.
  const home = known && (isCurrent || now !== known.home) ? known.home : newConversation(folder);
  const staysShared = known && isCurrent && core.hearsFeishu && !unattended;
  if (now !== home && isCurrent && !staysShared && inbox.hasUnfinished(now))
    throw new SetupError(`Session ${session} has unfinished messages in Feishu. Let them finish, or send /stop there.`);

  const release = hold(core, home);
  if (!release) throw new SetupError(`Session ${session} is open in another terminal.`);
  db.transaction(() => {
    projects.set(session, { folder, home });
    if (!staysShared) projects.move(session, home);
    // The chat would otherwise fall back into a session that was left long ago.
    if (!known && isCurrent) sessions.begin(now, Date.now());
  });
  return { session, folder, home, release };
}

function projectFolder(core: Core, asked: string): { folder: string; caveat?: Words } {
  try {
    return { folder: checked(core, asked) };
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    const folder = core.setup.folders.workspace;
    const caveat = {
      en: `${code(asked)} is too broad or too sensitive for an agent, so the workspace is ${code(folder)}.`,
      zh: `${code(asked)} 范围太大或过于敏感，不能交给智能体，所以工作区改为 ${code(folder)}。`,
    };
    return { folder, caveat };
  }
}

function checked({ setup: { profile, settings, env } }: Core, workspace: string): string {
  return prepareFolders(profile, { ...settings, workspace }, env).workspace;
}

/** A project is a chat, so that it has its own choice of model, and each terminal is a thread in it. */
function newConversation(folder: string): string {
  const project = createHash("sha256").update(folder).digest("hex").slice(0, 12);
  return `${TERMINAL_PREFIX}${project}.${randomBytes(6).toString("hex")}`;
}
