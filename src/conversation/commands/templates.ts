import { messageOf } from "../../core/errors.ts";
import { bullets, code } from "../../core/markdown.ts";
import type { Incoming } from "../../core/message.ts";
import { verbatim } from "../../core/words.ts";
import { expand, type Template } from "../../extensions/templates.ts";
import type { Inbox } from "../../store/inbox.ts";
import type { Dispatcher } from "../dispatcher.ts";
import { type Command, type CommandReply, HANDED_ON } from "./command.ts";

/** Those that the message's sender may use, where it was sent. */
export type TemplatesFor = (message: Incoming) => Template[];

export function templateCommand(template: Template, dispatcher: Dispatcher, inbox: Inbox): Command {
  return {
    name: template.name,
    summary: verbatim(template.shelf.label),
    role: template.shelf.isPrivate ? "owner" : "member",
    addsWork: true,
    run({ row, args }): CommandReply {
      let text: string;
      try {
        text = expand(template, args);
      } catch (error) {
        throw new Error(`${code(template.path)}: ${messageOf(error)}`);
      }
      dispatcher.hear(inbox.rewrite(row, text));
      return HANDED_ON;
    },
  };
}

export function promptsCommand(templatesFor: TemplatesFor): Command {
  return {
    name: "prompts",
    summary: { en: "List the prompt templates, which run as commands", zh: "查看可以当作命令使用的提示词模板" },
    role: "member",
    run({ message }): CommandReply {
      const listed = templatesFor(message).filter(({ shelf }) => message.chatType === "direct" || !shelf.isPrivate);
      if (listed.length === 0) return { en: "There are no prompt templates here.", zh: "这里没有提示词模板。" };
      return verbatim(bullets(listed.map(({ name }) => code(`/${name}`))));
    },
  };
}
