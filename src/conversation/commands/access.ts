import type { Channel } from "../../core/channel.ts";
import { bullets, code, paragraphs } from "../../core/markdown.ts";
import type { Mention } from "../../core/message.ts";
import { inBoth, Trouble, type Words } from "../../core/words.ts";
import type { Invitation } from "../../store/invitations.ts";
import type { People } from "../people.ts";
import type { Call, Command, CommandReply } from "./command.ts";

const USAGE = "user @x | admin @x | group | all group";

const ROLES: Record<Invitation["role"] | "group", Words> = {
  admin: { en: "admin", zh: "管理员" },
  member: { en: "member", zh: "成员" },
  group: { en: "group", zh: "群" },
};

export function accessCommands(people: People, channel: Pick<Channel, "listGroups">): Command[] {
  const { invitations, identity } = people;

  /** People are named by a real mention, or by their id, which is the only way in a direct chat. */
  function named({ args, message, by }: Call, isAboutAdmins: boolean): Mention[] {
    const typed = [...args.matchAll(/(?<!\S)ou_\w+/g)].map(([id]) => ({ id, name: people.nameOf(id) ?? "" }));
    const all = [...message.mentions, ...typed].filter(({ id }) => /^ou_\w+$/.test(id) && id !== identity.botId);
    if (all.length === 0)
      throw new Trouble({
        en: "Mention the person with @, or give their `ou_` id.",
        zh: "请 @ 对方，或写上对方的 `ou_` id。",
      });
    if (all.some(({ id }) => id === identity.ownerId))
      throw new Trouble({ en: "The owner's access cannot be changed.", zh: "所有者的权限不能更改。" });
    if (by.role !== "owner" && (isAboutAdmins || all.some(({ id }) => invitations.get(id)?.role === "admin")))
      throw new Trouble({ en: "Only the owner can make or remove admins.", zh: "只有所有者可以任免管理员。" });
    return all;
  }

  function thisGroup({ message }: Call): string {
    if (message.chatType === "group") return message.chatId;
    throw new Trouble({ en: "Send this in the group that you mean.", zh: "请在对应的群里发送这个命令。" });
  }

  function invitedGroups(): string[] {
    return invitations.all().flatMap(({ id }) => (isGroup(id) ? id : []));
  }

  function inviteGroups(ids: string[]): Words {
    for (const id of ids) invitations.put({ id, role: "member", name: "" });
    return {
      en: `Everyone in ${ids.length === 1 ? "that group" : `${ids.length} groups`} can now use me there.`,
      zh: `${ids.length} 个群里的所有人现在都可以在群里使用我了。`,
    };
  }

  const invite: Command = {
    name: "invite",
    usage: USAGE,
    summary: { en: "Let people in; alone, list who is", zh: "邀请使用；不带参数时查看名单" },
    role: "admin",
    run(call): CommandReply | Promise<CommandReply> {
      const what = subjectOf(call.args);
      if (!what) return listing(invitations.all(), "invite");
      if (what === "group") return inviteGroups([thisGroup(call)]);
      // The groups of today: otherwise anyone could get in by adding the bot to a group of their own.
      if (what === "all") return channel.listGroups(call.signal).then(inviteGroups);
      const role = what === "admin" ? "admin" : "member";
      const invited = named(call, role === "admin");
      for (const { id, name } of invited) invitations.put({ id, name, role });
      return { en: `Invited as ${role}: ${names(invited)}.`, zh: `已邀请为${ROLES[role].zh}：${names(invited)}。` };
    },
  };

  const remove: Command = {
    name: "remove",
    usage: USAGE,
    summary: { en: "Take access away", zh: "移除使用权限" },
    role: "admin",
    run(call): CommandReply {
      const what = subjectOf(call.args);
      if (!what) return listing(invitations.all(), "remove");
      if (what === "group" || what === "all") {
        for (const id of what === "all" ? invitedGroups() : [thisGroup(call)]) invitations.remove(id);
        return {
          en: "Only people invited by name can use me there now.",
          zh: "现在只有单独邀请过的人可以在群里使用我。",
        };
      }
      const removed = named(call, what === "admin");
      for (const { id } of removed) invitations.remove(id);
      const isStillIn = invitedGroups().length > 0;
      return {
        en: `Removed: ${names(removed)}.${isStillIn ? " In an invited group they can still use me." : ""}`,
        zh: `已移除：${names(removed)}。${isStillIn ? "在已邀请的群里，对方仍然可以使用我。" : ""}`,
      };
    },
  };
  return [invite, remove];
}

function subjectOf(args: string): string | undefined {
  return /^(user|admin|group(?=s?$)|all(?=\s+groups?$))/.exec(args.toLowerCase())?.[1];
}

function isGroup(id: string): boolean {
  return id.startsWith("oc_");
}

function names(people: Mention[]): string {
  return people.map(({ id, name }) => code(name || id)).join(", ");
}

function listing(all: Invitation[], command: string): Words {
  const none = { en: "Only the owner can use me.", zh: "目前只有所有者可以使用我。" };
  return inBoth((language) => {
    const lines = all.map((entry) => `${ROLES[isGroup(entry.id) ? "group" : entry.role][language]}: ${names([entry])}`);
    return paragraphs(bullets(lines) || none[language], `\`/${command} ${USAGE}\``);
  });
}
