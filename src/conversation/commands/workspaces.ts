import type { Workspace, WorkspaceChoice, Workspaces } from "../../config/workspaces.ts";
import { bullets, code, paragraphs } from "../../core/markdown.ts";
import { isTerminal } from "../../core/terminal.ts";
import { Trouble, type Words } from "../../core/words.ts";
import type { Store } from "../../store/store.ts";
import type { Places } from "../places.ts";
import type { Call, Command, CommandReply, Timing } from "./command.ts";

const SAVED = "workspaces";
const MAX_BUTTONS = 20;
const USAGE = "list | save name | use name | remove name";
const FIXED_IN_TERMINAL: Words = {
  en: "A terminal works in the folder where it was started. Start `roost` in the other one.",
  zh: "终端的工作区就是启动时所在的文件夹。请到另一个文件夹里运行 `roost`。",
};

export function workspaceCommands(places: Places, workspaces: Workspaces, { notes, sessions }: Store): Command[] {
  const all = (): Map<string, WorkspaceChoice | undefined> =>
    new Map<string, WorkspaceChoice | undefined>([
      ["default", undefined],
      ...notes.all<WorkspaceChoice>(SAVED),
      ...Object.keys(workspaces.configured).map((name) => [name, { name }] as const),
    ]);

  function typedFolder({ args, chatId }: Call): WorkspaceChoice {
    const { path, launcher } = places.workspaceOf(chatId);
    return { path: workspaces.check(args.replace(/^["'“`](.*)["'”`]$/s, "$1"), launcher ? undefined : path) };
  }

  function namedFolder(name: string): WorkspaceChoice | undefined {
    const choices = all();
    if (!choices.has(name)) throw notSaved(name);
    const choice = choices.get(name);
    const { path, launcher } = workspaces.resolve(choice);
    if (!launcher) workspaces.check(path);
    return choice;
  }

  function enter({ chatId, conversation, message }: Call, choice: WorkspaceChoice | undefined): Words {
    if (isTerminal(chatId)) throw new Trouble(FIXED_IN_TERMINAL);
    places.chooseWorkspace(chatId, choice);
    sessions.begin(conversation, message.sentAt);
    const where = shown(places.workspaceOf(chatId));
    return { en: `Now in ${where}, in a new session.`, zh: `已切换到 ${where}，并开始了新会话。` };
  }

  function current({ chatId }: Call): Words {
    const where = shown(places.workspaceOf(chatId));
    return { en: `This chat works in ${where}.`, zh: `这个聊天的工作区是 ${where}。` };
  }

  function listing(call: Call): CommandReply {
    const entries = [...all()];
    const lines = bullets(entries.map(([name, choice]) => `${code(name)} ${shown(workspaces.resolve(choice))}`));
    const here = current(call);
    return (language) => ({
      title: { en: "Workspaces", zh: "工作区" }[language],
      markdown: paragraphs(here[language], lines, `\`/ws ${USAGE}\``),
      buttons: entries.slice(0, MAX_BUTTONS).map(([name]) => ({ label: name, command: `/ws use ${name}` })),
    });
  }

  function keep(name: string, choice: WorkspaceChoice | undefined): void {
    if (name === "default" || Object.hasOwn(workspaces.configured, name))
      throw new Trouble({
        en: `${code(name)} is set in config.json.`,
        zh: `${code(name)} 是在 config.json 里设置的。`,
      });
    notes.set(SAVED, name, choice);
  }

  const cd: Command = {
    name: "cd",
    usage: "path",
    summary: { en: "Work in another folder", zh: "切换工作区" },
    role: "admin",
    timing: (args): Timing => (args ? "interrupting" : "now"),
    vet: typedFolder,
    run: (call): CommandReply => (call.args ? enter(call, typedFolder(call)) : current(call)),
  };

  const ws: Command = {
    name: "ws",
    aliases: ["workspace"],
    usage: USAGE,
    summary: { en: "Show the workspace, or keep and use named ones", zh: "查看工作区，或保存、切换常用的工作区" },
    role: "admin",
    timing: (args): Timing => (parse(args).verb === "use" ? "interrupting" : "now"),
    vet: ({ args }): unknown => namedFolder(parse(args).name),
    run(call): CommandReply {
      const { verb, name } = parse(call.args);
      if (verb === "use") return enter(call, namedFolder(name));
      if (verb === "save") {
        keep(name, places.workspaceChoice(call.chatId) ?? places.workspaceOf(call.chatId));
        return { en: `Saved as ${code(name)}.`, zh: `已保存为 ${code(name)}。` };
      }
      if (verb !== "remove") return listing(call);
      if (!all().has(name)) throw notSaved(name);
      keep(name, undefined);
      return {
        en: `${code(name)} is off the list; its folder is untouched.`,
        zh: `已从列表中移除 ${code(name)}，文件夹本身没有改动。`,
      };
    },
  };
  return [cd, ws];
}

function parse(args: string): { verb?: string; name: string } {
  const [, verb, name = ""] = /^(save|use|remove)\s+(\S.{0,59})$/i.exec(args) ?? [];
  return { verb: verb?.toLowerCase(), name };
}

function notSaved(name: string): Trouble {
  return new Trouble({
    en: `No workspace is saved as ${code(name, 60)}.`,
    zh: `没有名为 ${code(name, 60)} 的工作区。`,
  });
}

function shown({ path, launcher }: Workspace): string {
  return launcher ? `${code(path)} (${code(launcher.join(" "))})` : code(path);
}
