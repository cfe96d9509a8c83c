import type { Command, CommandReply } from "./command.ts";

export function reconnectCommand(rebuild: (why: string) => void): Command {
  return {
    name: "reconnect",
    summary: {
      en: "Build the connection to Feishu anew, and look for missed messages",
      zh: "重建与飞书的连接，并补收漏掉的消息",
    },
    role: "admin",
    run(): CommandReply {
      rebuild("asked for in a chat");
      return { en: "Reconnecting.", zh: "正在重新连接。" };
    },
  };
}
