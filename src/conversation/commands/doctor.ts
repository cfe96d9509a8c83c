import { type Finding, MARKS } from "../../core/finding.ts";
import { bullets, paragraphs } from "../../core/markdown.ts";
import type { Language } from "../../core/words.ts";
import type { Command, CommandReply } from "./command.ts";

export function doctorCommand(
  examine: (language: Language, signal: AbortSignal) => Promise<Finding<string>[]>,
  languageOf: (chatId: string) => Language,
): Command {
  return {
    name: "doctor",
    summary: { en: "Check the set-up, and name the fix for each fault", zh: "检查配置，并给出每个问题的解决办法" },
    role: "admin",
    async run({ chatId, signal }): Promise<CommandReply> {
      const findings = await examine(languageOf(chatId), signal);
      return (language) => {
        const line = ({ state, text, fix, link }: Finding<string>): string =>
          [MARKS[state], text, fix, link && `[${{ en: "Open", zh: "打开" }[language]}](${link})`]
            .filter(Boolean)
            .join(" ");
        const sound = findings.filter(({ state }) => state === "ok");
        return {
          title: { en: "Doctor", zh: "诊断" }[language],
          markdown: paragraphs(...findings.filter(({ state }) => state !== "ok").map(line), bullets(sound.map(line))),
        };
      };
    },
  };
}
