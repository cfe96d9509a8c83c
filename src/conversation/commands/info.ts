import type { Roster } from "../../agents/roster.ts";
import { type Role, ranksAs } from "../../core/access.ts";
import type { View } from "../../core/channel.ts";
import { bullets, code, paragraphs } from "../../core/markdown.ts";
import type { Status } from "../../core/status.ts";
import { ago } from "../../core/time.ts";
import type { Language, Words } from "../../core/words.ts";
import type { Inbox } from "../../store/inbox.ts";
import type { Dispatcher } from "../dispatcher.ts";
import type { Places } from "../places.ts";
import type { Command, CommandReply } from "./command.ts";

const SHORTCUTS: [command: string, label: Words][] = [
  ["new", { en: "New session", zh: "新会话" }],
  ["resume", { en: "Sessions", zh: "历史会话" }],
  ["model", { en: "Model", zh: "模型" }],
  ["status", { en: "Status", zh: "状态" }],
];

const HEADINGS: [Role, Words][] = [
  ["member", { en: "For everyone", zh: "所有人" }],
  ["admin", { en: "For admins", zh: "管理员" }],
  ["owner", { en: "For the owner", zh: "所有者" }],
];

const STATES: Record<Status["connection"]["state"], Words> = {
  starting: { en: "starting", zh: "启动中" },
  listening: { en: "listening", zh: "正常" },
  reconnecting: { en: "reconnecting", zh: "重连中" },
  restarting: { en: "restarting", zh: "重启中" },
  stopped: { en: "stopped", zh: "已停止" },
};

export type ChatStatus = Pick<Status, "connection" | "calls" | "outbox" | "model" | "startedAt" | "buttonProblem">;

export function helpCommand(all: Command[]): Command {
  return {
    name: "help",
    aliases: ["commands"],
    summary: { en: "List the commands", zh: "查看命令" },
    role: "member",
    run({ by }): CommandReply {
      const usable = all.filter(({ role, isUnlisted }) => !isUnlisted && ranksAs(by.role, role));
      return (language) => ({
        title: { en: "Commands", zh: "命令" }[language],
        markdown: paragraphs(
          ...HEADINGS.flatMap(([role, heading]) => {
            const lines = usable
              .filter((command) => command.role === role)
              .map(({ name, usage, summary }) => `${code(`/${name} ${usage ?? ""}`)} — ${summary[language]}`);
            return lines.length > 0 ? [`**${heading[language]}**`, bullets(lines)] : [];
          }),
        ),
        buttons: shortcuts(language, (name) => usable.some((command) => command.name === name)),
      });
    },
  };
}

export function statusCommand(
  status: () => ChatStatus,
  dispatcher: Dispatcher,
  inbox: Inbox,
  places: Places,
  roster: Roster,
): Command {
  return {
    name: "status",
    summary: { en: "Show this conversation and the connection", zh: "查看当前会话和连接状态" },
    role: "member",
    async run(call): Promise<CommandReply> {
      const { connection, calls, outbox, model, startedAt, buttonProblem } = status();
      const { name, place } = places.of(call, call.by, call.signal);
      const agent = [name, place.model ?? (name === "builtin" && model)]
        .flatMap((word) => (word ? code(word) : []))
        .join(" ");
      const atDesk = await roster.resumeCommand(name, place);
      const isRunning = dispatcher.turnIn(call.conversation) !== undefined;
      const waiting = inbox.queue(call.conversation, "waiting").length;
      const isAdmin = ranksAs(call.by.role, "admin");
      const used = [calls.calls, calls.limit].filter((count) => count !== undefined).join(" / ");
      const forAll: Words[] = [
        {
          en: `**Work** ${isRunning ? "running" : "idle"}, ${waiting} waiting`,
          zh: `**任务** ${isRunning ? "运行中" : "空闲"}，${waiting} 条排队`,
        },
        { en: `**Agent** ${agent}`, zh: `**智能体** ${agent}` },
        { en: `**Session** ${code(place.session)}`, zh: `**会话** ${code(place.session)}` },
        { en: `**Access** ${code(place.access)}`, zh: `**权限** ${code(place.access)}` },
      ];
      const forAdmins: Words[] = [
        { en: `**Workspace** ${code(place.workspace)}`, zh: `**工作区** ${code(place.workspace)}` },
        {
          en: `**Connection** ${STATES[connection.state].en}; started ${ago(startedAt, "en")}`,
          zh: `**连接** ${STATES[connection.state].zh}；${ago(startedAt, "zh")}启动`,
        },
        {
          en: `**Calls this month** ${used}; ${outbox.pending} unsent`,
          zh: `**本月调用** ${used}；${outbox.pending} 条待发送`,
        },
        ...(atDesk
          ? [
              {
                en: `**At the desk**, after \`/stop\`: ${code(atDesk, 2000)}`,
                zh: `**在电脑上继续**（先发送 \`/stop\`） ${code(atDesk, 2000)}`,
              },
            ]
          : []),
        ...(buttonProblem
          ? [{ en: `**Buttons do not work** ${buttonProblem}`, zh: `**按钮不可用** ${buttonProblem}` }]
          : []),
      ];
      return (language) => ({
        title: { en: "Status", zh: "状态" }[language],
        markdown: bullets([...forAll, ...(isAdmin ? forAdmins : [])].map((line) => line[language])),
        buttons: shortcuts(language, (name) => isAdmin || name !== "model"),
      });
    },
  };
}

function shortcuts(language: Language, isUsable: (name: string) => boolean): View["buttons"] {
  return SHORTCUTS.filter(([name]) => isUsable(name)).map(([name, label]) => ({
    label: label[language],
    command: `/${name}`,
  }));
}
