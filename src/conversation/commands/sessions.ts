import type { View } from "../../core/channel.ts";
import { code } from "../../core/markdown.ts";
import { ago } from "../../core/time.ts";
import type { Language } from "../../core/words.ts";
import type { Session, Sessions } from "../../store/sessions.ts";
import type { Places } from "../places.ts";
import type { Command, CommandReply, Timing } from "./command.ts";

const SESSIONS_SHOWN = 10;

export function sessionCommands(sessions: Sessions, places: Places): Command[] {
  const begin: Command = {
    name: "new",
    aliases: ["reset"],
    summary: { en: "Start a fresh session", zh: "开始新会话" },
    role: "member",
    timing: (): Timing => "interrupting",
    run({ conversation, message }): CommandReply {
      sessions.begin(conversation, message.sentAt);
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
    run({ conversation, args }): CommandReply {
      if (!args) {
        const [recent, current] = [sessions.recent(conversation, SESSIONS_SHOWN), sessions.current(conversation)];
        return (language) => sessionsCard(recent, current.id, language);
      }
      const session = sessions.resume(conversation, args);
      if (!session)
        return { en: `This conversation has no session ${code(args, 40)}.`, zh: `这里没有会话 ${code(args, 40)}。` };
      return { en: `Back in ${code(session.title)}.`, zh: `已回到会话 ${code(session.title)}。` };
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

function sessionsCard(recent: Session[], currentId: string, language: Language): View {
  const title = { en: "Sessions", zh: "会话" }[language];
  if (recent.length === 0)
    return { title, markdown: { en: "There are none here yet.", zh: "这里还没有会话。" }[language] };
  const line = ({ id, title: start, usedAt }: Session, index: number): string =>
    `${index + 1}. ${code(start)} · ${ago(usedAt, language)} · ${id === currentId ? { en: "**current**", zh: "**当前**" }[language] : `\`/resume ${id}\``}`;
  return {
    title,
    markdown: recent.map(line).join("\n"),
    buttons: recent.flatMap(({ id, title: start }, index) =>
      id === currentId ? [] : [{ label: `${index + 1}. ${start.slice(0, 16)}`, command: `/resume ${id}` }],
    ),
  };
}
