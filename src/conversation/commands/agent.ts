import type { Roster } from "../../agents/roster.ts";
import { code } from "../../core/markdown.ts";
import type { Places } from "../places.ts";
import type { Command, CommandReply, Timing } from "./command.ts";

export function agentCommand(places: Places, roster: Roster): Command {
  return {
    name: "agent",
    usage: "[name | default]",
    summary: { en: "List the agents, or choose this chat's", zh: "查看智能体，或切换这个聊天使用的智能体" },
    role: "admin",
    timing: (args): Timing => (args ? "in-order" : "now"),
    run({ args, chatId }): CommandReply {
      if (args === "default") places.chooseAgent(chatId, undefined);
      else if (args) {
        // Throws for a name that no agent has.
        roster.get(args);
        places.chooseAgent(chatId, args);
      }
      const current = places.agentOf(chatId);
      const words = { en: `This chat's agent is ${code(current)}.`, zh: `这个聊天使用的智能体是 ${code(current)}。` };
      if (args) return words;
      return (language) => ({
        title: { en: "Agent", zh: "智能体" }[language],
        markdown: words[language],
        buttons: roster.names.map((name) => ({
          label: name,
          command: `/agent ${name}`,
          style: name === current ? "primary" : undefined,
        })),
      });
    },
  };
}
