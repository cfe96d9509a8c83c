import { randomUUID } from "node:crypto";
import type { Channel } from "../../core/channel.ts";
import { code } from "../../core/markdown.ts";
import { isTerminal } from "../../core/terminal.ts";
import { Trouble, type Words } from "../../core/words.ts";
import type { Store } from "../../store/store.ts";
import type { Composer } from "../delivery/composer.ts";
import type { Courier } from "../delivery/courier.ts";
import type { People } from "../people.ts";
import type { Call, Command, CommandReply, Timing } from "./command.ts";

const ON: Words = {
  en: "This session is open in the terminal and in Feishu. `/remote stop` takes it back to the terminal.",
  zh: "这个会话已同时在终端和飞书中打开。发送 `/remote stop` 可以收回到终端。",
};
const OFF: Words = {
  en: "This session is not shared. `/remote start` in a terminal shares it with your direct chat in Feishu.",
  zh: "这个会话没有同步。在终端里输入 `/remote start`，可以把它同步到你的飞书私聊。",
};
const BACK: Words = { en: "The session is back in the terminal alone.", zh: "会话已收回到终端。" };
const GREETING: Words = { en: "Your terminal is connecting to this chat.", zh: "你的终端正在连接这个聊天。" };
const NO_RESIDENT: Words = {
  en: "Nothing is listening to Feishu. Run `roost start`, then try again.",
  zh: "目前没有连接飞书。请先运行 `roost start`，再试一次。",
};
const NO_OWNER: Words = {
  en: "I do not know who the owner is in Feishu. `roost status` says why.",
  zh: "还不知道飞书里的所有者是谁。运行 `roost status` 查看原因。",
};
const BUSY: Words = {
  en: "Other messages are running or waiting, here or in your direct chat. Try again when they are done.",
  zh: "这里或你的飞书私聊里还有消息在处理或排队，请等它们完成后再试。",
};

export interface RemoteOptions {
  store: Store;
  channel: Channel;
  composer: Composer;
  courier: Courier;
  people: People;
  /** False in a terminal's own core. */
  hearsFeishu: boolean;
}

/** A shared session simply lives in the direct chat, and the terminal follows it there. So there is one queue. */
export function remoteCommand({ store, channel, composer, courier, people, hearsFeishu }: RemoteOptions): Command {
  const { db, inbox, sessions, projects } = store;

  function refuseIfOthersWait(conversation: string): void {
    if (inbox.queue(conversation, "waiting", 1).length > 0) throw new Trouble(BUSY);
  }

  /** A bot learns the id of its chat with a person only from a message in it. */
  async function directChat(signal: AbortSignal): Promise<string> {
    const { ownerId } = people.identity;
    if (!hearsFeishu) throw new Trouble(NO_RESIDENT);
    if (!ownerId) throw new Trouble(NO_OWNER);
    const known = projects.directChatOf(ownerId);
    if (known) return known;
    const sent = await channel.send({ id: ownerId }, composer.say(ownerId, GREETING)[0], randomUUID(), signal);
    const { chatId } = await channel.getMessage(sent, signal);
    projects.noteDirectChat(ownerId, chatId);
    return chatId;
  }

  async function start({ conversation, signal }: Call): Promise<CommandReply> {
    const chatId = await directChat(signal);
    const { id, title } = sessions.current(conversation);
    refuseIfOthersWait(conversation);
    if (inbox.hasUnfinished(chatId)) throw new Trouble(BUSY);
    const heading = [projects.of(id)?.folder, title].flatMap((text) => (text ? code(text) : [])).join(" · ");
    db.transaction(() => {
      sessions.move(id, chatId);
      courier.say({ id: chatId }, (language) => ({ markdown: `${heading}\n\n${ON[language]}` }));
    });
    return ON;
  }

  return {
    name: "remote",
    usage: "[start | stop | status]",
    summary: { en: "Share a terminal's session with your direct chat", zh: "把终端里的会话同步到你的飞书私聊" },
    role: "owner",
    timing: (args): Timing => (args === "start" || args === "stop" ? "in-order" : "now"),
    run(call): CommandReply | Promise<CommandReply> {
      const { args, conversation } = call;
      if (!["", "start", "stop", "status"].includes(args))
        return { en: "Use `/remote start`, `stop` or `status`.", zh: "请使用 `/remote start`、`stop` 或 `status`。" };
      if (isTerminal(conversation)) return args === "start" ? start(call) : OFF;
      const { id } = sessions.current(conversation);
      const project = projects.of(id);
      if (!project) return OFF;
      if (args !== "stop") return ON;
      refuseIfOthersWait(conversation);
      sessions.move(id, project.home);
      return BACK;
    },
  };
}
