import type { View } from "../../core/channel.ts";
import { code, paragraphs } from "../../core/markdown.ts";
import type { Language } from "../../core/words.ts";
import type { Places } from "../places.ts";
import type { Command, CommandReply } from "./command.ts";

const MODELS_SHOWN = 20;

export function modelCommand(places: Places): Command {
  return {
    name: "model",
    usage: "[name | default]",
    summary: { en: "List the models, or choose this chat's", zh: "查看模型，或切换这个聊天使用的模型" },
    role: "admin",
    run(call): CommandReply | Promise<CommandReply> {
      const { args } = call;
      const { agent, place } = places.of(call, call.by, call.signal);
      if (!args)
        return agent.models(place).then((models) => (language: Language) => modelsCard(models, place.model, language));
      if (!/^[\p{L}\p{N}@]\S{0,199}$/u.test(args))
        return { en: "A model's name is one word.", zh: "模型名称不能包含空格。" };
      places.chooseModel(places.chooserFor(call), args === "default" ? undefined : args);
      return args === "default"
        ? { en: "This chat is back on the default model.", zh: "这个聊天已恢复使用默认模型。" }
        : {
            en: `From the next message on, this chat uses ${code(args)}.`,
            zh: `从下一条消息起，这个聊天使用 ${code(args)}。`,
          };
    },
  };
}

function modelsCard(models: string[], chosen: string | undefined, language: Language): View {
  const [current, hint] = {
    en: [`This chat uses ${chosen ? code(chosen) : "the default model"}.`, "Press one, or type `/model` and any name."],
    zh: [`这个聊天正在使用${chosen ? ` ${code(chosen)}` : "默认模型"}。`, "点击切换，或输入 `/model` 加任意模型名称。"],
  }[language];
  const hidden = models.length - MODELS_SHOWN;
  return {
    title: { en: "Model", zh: "模型" }[language],
    markdown: paragraphs(current, hint),
    buttons: [
      ...(chosen ? [{ label: { en: "Default", zh: "默认" }[language], command: "/model default" }] : []),
      ...models.slice(0, MODELS_SHOWN).map((name) => ({
        label: name,
        command: `/model ${name}`,
        style: name === chosen ? ("primary" as const) : undefined,
      })),
    ],
    footer: hidden > 0 ? { en: `${hidden} more are not shown.`, zh: `另有 ${hidden} 个未显示。` }[language] : undefined,
  };
}
