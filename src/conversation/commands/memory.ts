import { bullets, code, paragraphs } from "../../core/markdown.ts";
import { ago } from "../../core/time.ts";
import { inBoth, type Language, type Words } from "../../core/words.ts";
import { type Memory, type Remembered, type Scope, scopeOf } from "../../store/memory.ts";
import { excerpt } from "../../tools/memory.ts";
import type { Command, CommandReply } from "./command.ts";

const FACTS_SHOWN = 30;
const MATCHES_SHOWN = 10;

const HOW: Words = {
  en: "`/memory words` searches. `/memory delete 12 13` and `/memory clear` delete.",
  zh: "`/memory 关键词` 搜索；`/memory delete 12 13` 或 `/memory clear` 删除。",
};
const NOTHING: Words = { en: "Nothing was found.", zh: "没有找到相关记忆。" };

export function memoryCommand(memory: Memory): Command {
  function overview(scope: Scope): CommandReply {
    const facts = memory.facts(scope);
    const messages = memory.count(scope) - facts.length;
    const counts = {
      en: `Facts: ${facts.length}. Earlier messages: ${messages}.`,
      zh: `${facts.length} 条事实，${messages} 条历史消息。`,
    };
    return inBoth((language) =>
      paragraphs(counts[language], listing(facts.slice(0, FACTS_SHOWN), language), HOW[language]),
    );
  }

  function offerToClear(scope: Scope): CommandReply {
    const count = memory.count(scope);
    // The button names its person, so that nobody else's press clears theirs.
    const command = `/memory clear ${scope.person}`;
    const question = {
      en: `Delete all ${count} of your facts and messages${scope.place ? " in this group" : ""}? To confirm, press or type \`/memory clear yes\`.`,
      zh: `要删除你${scope.place ? "在这个群里" : ""}的全部 ${count} 条记忆吗？请点击按钮，或输入 \`/memory clear yes\` 确认。`,
    };
    return (language) => ({
      markdown: question[language],
      buttons: [{ label: { en: "Delete all", zh: "全部删除" }[language], command, style: "danger" }],
    });
  }

  return {
    name: "memory",
    usage: "[words | delete numbers | clear]",
    summary: { en: "Show, search or delete what I remember of you", zh: "查看、搜索或删除我对你的记忆" },
    role: "member",
    run({ args, by, chatId, message }): CommandReply {
      const scope = scopeOf(by, { id: chatId, type: message.chatType });
      const [, numbers] = /^(?:delete|forget|删除)((?:[\s,，#]+\d+)+)$/i.exec(args) ?? [];
      if (numbers) return deleted(memory.forget(scope, numbers.match(/\d+/g)?.map(Number) ?? []));
      if (args === "clear yes" || args === `clear ${by.id}`) return deleted(memory.forgetAll(scope));
      if (/^clear( ou_\w+)?$/i.test(args)) return offerToClear(scope);
      if (!args) return overview(scope);
      const found = memory.search(scope, args.slice(0, 200), MATCHES_SHOWN);
      return inBoth((language) => paragraphs(listing(found, language, args) || NOTHING[language], HOW[language]));
    },
  };
}

function listing(items: Remembered[], language: Language, query: string = ""): string {
  return bullets(
    items.map(({ id, text, at }) => `**${id}** ${code(excerpt(text, query, 200))} · ${ago(at, language)}`),
  );
}

function deleted(count: number): Words {
  return count === 0 ? NOTHING : { en: `Deleted ${count}.`, zh: `已删除 ${count} 条。` };
}
