import type { View } from "../../core/channel.ts";
import { code } from "../../core/markdown.ts";
import { replyDestination } from "../../core/message.ts";
import type { Language } from "../../core/words.ts";
import type { Installer } from "../../skills/fetch.ts";
import type { Found } from "../../skills/search.ts";
import type { Requests } from "../requests/requests.ts";
import type { Call, Command, CommandReply, Timing } from "./command.ts";

/** A source has a slash or a colon, so "add tests" is a search. */
const ADD = /^add\s+([^\s/:]*[/:]\S*)$/;

export function findSkillCommand(index: string, requests: Requests, home: Pick<Installer, "profile" | "env">): Command {
  async function add(source: string, { message, by, conversation, signal }: Call): Promise<CommandReply> {
    // A command holds no seat and has no watchdog, so its waiting concerns nobody.
    const beginWait = (): (() => void) => (): void => undefined;
    const where = { to: replyDestination(message), chatType: message.chatType, session: conversation };
    const asker = requests.askerFor({ ...where, starter: by, beginWait, signal });
    const title = { en: "Install this skill?", zh: "要安装这个技能吗？" };
    const confirm = async (detail: string): Promise<boolean> =>
      (await asker.approve({ title, detail, decider: "owner" })) === "allowed";
    const name = await (await import("../../skills/install.ts")).addSkill(source, { ...home, confirm, signal });
    return name
      ? { en: `Installed ${code(name)}.`, zh: `已安装 ${code(name)}。` }
      : { en: "Nothing was installed.", zh: "没有安装任何内容。" };
  }

  return {
    name: "find-skill",
    usage: "words | add source",
    summary: { en: "Search the public skills index, and install a skill", zh: "在公开的技能索引中搜索并安装技能" },
    role: "owner",
    // While it waits for `/approve`, it must not hold up the commands that never wait.
    timing: (): Timing => "in-order",
    async run(call): Promise<CommandReply> {
      const [, source] = ADD.exec(call.args) ?? [];
      if (source) return add(source, call);
      if (!call.args)
        return {
          en: "Say what to look for, as in `/find-skill pdf`.",
          zh: "请写上要找的内容，例如 `/find-skill pdf`。",
        };
      const found = await (await import("../../skills/search.ts")).searchIndex(index, call.args);
      if (found.length === 0) return { en: "Nothing was found. Try fewer words.", zh: "没有找到，请减少关键词再试。" };
      return (language) => resultsCard(found, language);
    },
  };
}

function resultsCard(found: Found[], language: Language): View {
  const installed = { en: "installs", zh: "次安装" }[language];
  return {
    title: { en: "Skills", zh: "技能" }[language],
    markdown: found
      .map(
        ({ source, installs }, index) =>
          `${index + 1}. ${code(`/find-skill add ${source}`)} · ${installs} ${installed}`,
      )
      .join("\n"),
    buttons: found.map(({ source }, index) => ({
      label: `${index + 1}. ${source.split("@").at(-1)}`,
      command: `/find-skill add ${source}`,
    })),
    footer: { en: "You will see its source and licence before it is installed.", zh: "安装之前会先显示来源和许可证。" }[
      language
    ],
  };
}
