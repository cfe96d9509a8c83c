import type { Workspaces } from "../../config/workspaces.ts";
import { codeBlock, paragraphs } from "../../core/markdown.ts";
import { verbatim } from "../../core/words.ts";
import type { Places } from "../places.ts";
import type { Command, CommandReply } from "./command.ts";

export function diffCommand(places: Places, workspaces: Workspaces): Command {
  return {
    name: "diff",
    summary: {
      en: "Show what has changed in the workspace since its last commit",
      zh: "查看工作区自上次提交以来的改动",
    },
    role: "admin",
    async run({ conversation, chatId, signal }): Promise<CommandReply> {
      const { path, launcher } = places.workspaceOf(places.chooserFor({ conversation, chatId }));
      if (launcher)
        return {
          en: "This workspace is on another machine. Ask the agent for the diff.",
          zh: "这个工作区在另一台机器上，请让智能体来查看改动。",
        };
      const { changesIn } = await import("../../processes/git-changes.ts");
      const { summary, patch } = await changesIn(workspaces.check(path), signal);
      if (!patch) return { en: "Nothing has changed.", zh: "没有任何改动。" };
      return verbatim(paragraphs(codeBlock(summary), codeBlock(patch, "diff")));
    },
  };
}
