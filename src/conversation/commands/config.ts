import { CHAT_SETTINGS, type Change, EVERYWHERE, type LiveSettings, scopeOf } from "../../config/live-settings.ts";
import { valueAt } from "../../config/setting-tree.ts";
import { bullets, code, paragraphs } from "../../core/markdown.ts";
import { inBoth, verbatim, type Words } from "../../core/words.ts";
import type { Call, Command, CommandReply } from "./command.ts";

export function configCommands(settings: LiveSettings): Command[] {
  const scopeIn = ({ chatId, message }: Call): string => scopeOf({ id: chatId, type: message.chatType });
  const shown = (scope: string, { key, path }: Change["setting"]): string =>
    `\`${key}\` = ${code(JSON.stringify(valueAt(settings.in(scope), path)) ?? "–")}`;

  function apply(change: Change): Words {
    settings.apply(change);
    const now = shown(change.scope, change.setting);
    return change.scope === EVERYWHERE
      ? { en: `${now}, in every chat that has no value of its own.`, zh: `${now}，对所有未单独设置的聊天生效。` }
      : { en: `${now}, in this chat.`, zh: `${now}，仅对这个聊天生效。` };
  }

  function listing(scope: string): Words {
    const changed = settings.changesIn(scope);
    const lines = CHAT_SETTINGS.map((setting) => shown(scope, setting) + (changed.has(setting.key) ? " ✎" : ""));
    const hint = {
      en: "✎ was changed here. Use `/config key value`, `/config clear key` or `/config clear all`.",
      zh: "✎ 表示在这里改过。用法：`/config 名称 值`、`/config clear 名称`、`/config clear all`。",
    };
    return inBoth((language) => paragraphs(bullets(lines), hint[language]));
  }

  const config: Command = {
    name: "config",
    usage: "[key value | clear key | clear all]",
    summary: {
      en: "Show or change settings: in a group its own, in a direct chat everyone's",
      zh: "查看或修改设置：在群里只改本群，在单聊里改全局",
    },
    role: "admin",
    run(call): CommandReply {
      const scope = scopeIn(call);
      const [, key = "", value = ""] = /^([^\s=]*)\s*=?\s*(.*)$/s.exec(call.args) ?? [];
      if (!key) return listing(scope);
      if (key === "clear" && value === "all") {
        for (const setting of CHAT_SETTINGS) settings.apply({ setting, scope });
        return { en: "Every change made here has been taken back.", zh: "已撤销在这里做过的所有修改。" };
      }
      if (key === "clear") return apply(settings.check(scope, value));
      if (value) return apply(settings.check(scope, key, value.replace(/^["“](.*)["”]$/s, "$1")));
      const { setting } = settings.check(scope, key);
      return verbatim(shown(scope, setting));
    },
  };

  const timeout: Command = {
    name: "timeout",
    usage: "[minutes | off | default]",
    summary: { en: "Cancel a turn after so much silence", zh: "任务静默多少分钟后自动取消" },
    role: "admin",
    run(call): CommandReply {
      const scope = scopeIn(call);
      const value = call.args.toLowerCase().replace(/^off$/, "0");
      if (value) settings.apply(settings.check(scope, "timeoutMinutes", value === "default" ? undefined : value));
      const minutes = settings.in(scope).timeoutMinutes;
      return minutes > 0
        ? {
            en: `A turn here is cancelled after ${minutes} minutes of silence.`,
            zh: `这里的任务静默 ${minutes} 分钟后会被取消。`,
          }
        : { en: "A turn here is never cancelled for silence.", zh: "这里的任务不会因为静默而被取消。" };
    },
  };
  return [config, timeout];
}
