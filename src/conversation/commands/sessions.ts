import type { Roster } from "../../agents/roster.ts";
import type { View } from "../../core/channel.ts";
import { code } from "../../core/markdown.ts";
import type { AgentSession } from "../../core/run.ts";
import { oneLine } from "../../core/text.ts";
import { ago } from "../../core/time.ts";
import { type Language, Trouble, type Words } from "../../core/words.ts";
import type { Session } from "../../store/sessions.ts";
import type { Store } from "../../store/store.ts";
import type { Places } from "../places.ts";
import { type Call, type Command, type CommandReply, HANDED_ON, type Timing } from "./command.ts";

const SESSIONS_SHOWN = 10;
/** Marks the id of a session that a coding agent keeps. */
const OWN = "agent:";

type Listed = Pick<Session, "id" | "title" | "usedAt">;

export function sessionCommands({ sessions, inbox }: Store, places: Places, roster: Roster): Command[] {
  /** Work begun at the desk. It is the owner's own, and may never have been meant for the chat. */
  async function agentsOwn(call: Call): Promise<AgentSession[]> {
    const { agent, place } = places.of(call, call.by, call.signal);
    if (call.by.role !== "owner" || call.message.chatType !== "direct") return [];
    return (await agent.listSessions?.(place)) ?? [];
  }

  async function adopt(call: Call): Promise<Words> {
    const found = (await agentsOwn(call)).find(({ handle }) => call.args === `${OWN}${handle}`);
    if (!found) throw noSuchSession(call.args);
    const { id } = sessions.begin(call.conversation, call.message.sentAt);
    sessions.use(id, oneLine(found.title, 60) || "…");
    const { name, place } = places.of(call, call.by, call.signal);
    roster.adopt(name, place, found.handle);
    return backIn(found.title);
  }

  const begin: Command = {
    name: "new",
    aliases: ["reset"],
    usage: "[message]",
    summary: { en: "Start a fresh session", zh: "开始新会话" },
    role: "member",
    timing: (): Timing => "interrupting",
    run({ conversation, message, row, args }): CommandReply {
      sessions.begin(conversation, message.sentAt);
      if (args) {
        inbox.rewrite(row, args);
        return HANDED_ON;
      }
      return {
        en: "New session. `/resume` goes back to an earlier one.",
        zh: "已开始新会话。发送 `/resume` 可以回到之前的会话。",
      };
    },
  };

  const resume: Command = {
    name: "resume",
    usage: "[id]",
    summary: { en: "List earlier sessions, or go back to one", zh: "查看之前的会话，或回到其中一个" },
    role: "member",
    timing: (args): Timing => (args ? "interrupting" : "now"),
    vet({ args, conversation }): void {
      if (!args.startsWith(OWN) && sessions.conversationOf(args) !== conversation) throw noSuchSession(args);
    },
    run(call): CommandReply | Promise<CommandReply> {
      const { conversation, args } = call;
      if (args.startsWith(OWN)) return adopt(call);
      if (args) {
        const session = sessions.resume(conversation, args);
        if (!session) throw noSuchSession(args);
        return backIn(session.title);
      }
      const [recent, current] = [sessions.recent(conversation, SESSIONS_SHOWN), sessions.current(conversation)];
      // An agent that is missing must not hide Roost's own sessions.
      return agentsOwn(call)
        .catch(() => [])
        .then((own) => {
          const fromDesk = own.slice(0, SESSIONS_SHOWN).map(({ handle, title, updatedAt }) => ({
            id: OWN + handle,
            title: `💻 ${oneLine(title, 60)}`,
            usedAt: updatedAt,
          }));
          return (language: Language) => sessionsCard([...recent, ...fromDesk], current.id, language);
        });
    },
  };

  const compact: Command = {
    name: "compact",
    summary: { en: "Replace this session's history with a summary", zh: "把当前会话的历史压缩成摘要" },
    role: "member",
    timing: (): Timing => "in-order",
    async run(call): Promise<CommandReply> {
      const { agent, place } = places.of(call, call.by, call.signal);
      return (await agent.compact(place))
        ? { en: "The history is now a summary.", zh: "已把历史压缩成摘要。" }
        : { en: "There is nothing to compact.", zh: "没有需要压缩的内容。" };
    },
  };
  return [begin, resume, compact];
}

function backIn(title: string): Words {
  return { en: `Back in ${code(title, 60)}.`, zh: `已回到会话 ${code(title, 60)}。` };
}

function noSuchSession(id: string): Trouble {
  return new Trouble({ en: `This conversation has no session ${code(id, 60)}.`, zh: `这里没有会话 ${code(id, 60)}。` });
}

function sessionsCard(recent: Listed[], currentId: string, language: Language): View {
  const title = { en: "Sessions", zh: "会话" }[language];
  if (recent.length === 0)
    return { title, markdown: { en: "There are none here yet.", zh: "这里还没有会话。" }[language] };
  const line = ({ id, title: start, usedAt }: Listed, index: number): string =>
    `${index + 1}. ${code(start)} · ${ago(usedAt, language)} · ${id === currentId ? { en: "**current**", zh: "**当前**" }[language] : `\`/resume ${id}\``}`;
  return {
    title,
    markdown: recent.map(line).join("\n"),
    buttons: recent.flatMap(({ id, title: start }, index) =>
      id === currentId ? [] : [{ label: `${index + 1}. ${oneLine(start, 16)}`, command: `/resume ${id}` }],
    ),
  };
}
