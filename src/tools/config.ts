import * as z from "zod";
import { CHAT_SETTINGS, type LiveSettings, scopeOf } from "../config/live-settings.ts";
import { valueAt } from "../config/setting-tree.ts";
import { ranksAs } from "../core/access.ts";
import { defineTool, enforce, type Tool, type ToolContext } from "./tool.ts";

const key = z.string().describe("A key from feishu_config_get");

/** The settings that `/config` changes, for the agent in an admin's turn. */
export function configTools(settings: LiveSettings): Tool[] {
  const isOffered = ({ starter, allowance }: ToolContext): boolean => ranksAs(starter.role, "admin") && !allowance;

  async function change(name: string, text: string | undefined, context: ToolContext): Promise<string> {
    const wanted = settings.check(scopeOf(context.chat), name, text);
    if (settings.widens(wanted)) {
      const title = { en: "Change who can use me, or what they can do?", zh: "允许修改谁可以使用我、或可以做什么吗？" };
      const detail =
        text === undefined ? `/config clear ${wanted.setting.key}` : `/config ${wanted.setting.key} ${text}`;
      await enforce({ verdict: "ask", title, detail, decider: "admin" }, context);
    }
    settings.apply(wanted);
    return `${wanted.setting.key} is now ${JSON.stringify(valueAt(settings.in(wanted.scope), wanted.setting.path))}.`;
  }

  return [
    defineTool({
      name: "feishu_config_get",
      description: "List the settings of this bot that can be changed from chat, with their values here.",
      risk: "read",
      schema: z.object({}),
      isOffered,
      async run(_args, { chat }): Promise<string> {
        const values = settings.in(chat.id);
        return CHAT_SETTINGS.map(
          ({ key, path, about }) => `${key} = ${JSON.stringify(valueAt(values, path))} (${about})`,
        ).join("\n");
      },
    }),
    defineTool({
      name: "feishu_config_set",
      description: "Change one of this bot's settings: in a group for that group, in a direct chat for all chats.",
      risk: "write",
      schema: z.object({ key, value: z.union([z.string(), z.number(), z.boolean(), z.array(z.string())]) }),
      isOffered,
      run: (args, context): Promise<string> => change(args.key, String(args.value), context),
    }),
    defineTool({
      name: "feishu_config_clear",
      description: "Take back a change to one of this bot's settings.",
      risk: "write",
      schema: z.object({ key }),
      isOffered,
      run: (args, context): Promise<string> => change(args.key, undefined, context),
    }),
  ];
}
