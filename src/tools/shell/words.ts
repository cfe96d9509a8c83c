import type { Verdict } from "../../core/access.ts";
import { codeBlock } from "../../core/markdown.ts";
import { clip } from "../../core/text.ts";
import { inBoth, type Words } from "../../core/words.ts";
import type { Ending } from "./process.ts";

/** Outside the sandbox a command has all of the owner's rights, so it is never allowed for a whole session. */
export function askToRunBare(command: string, whyNoSandbox?: string): Verdict {
  const title = whyNoSandbox
    ? { en: "Run this command? There is no sandbox for it.", zh: "要执行这条命令吗？当前没有可用的沙箱。" }
    : { en: "Run this command outside the sandbox?", zh: "允许在沙箱之外执行这条命令吗？" };
  const detail = whyNoSandbox ? `${command}\n\n(sandbox: ${whyNoSandbox})` : command;
  return { verdict: "ask", title, detail, decider: "owner" };
}

export function statusWords(status: Ending["status"]): Words {
  if (status === "timed-out") return { en: "ran out of time and was ended", zh: "已超时并被终止" };
  if (status === "stopped") return { en: "was stopped", zh: "已被停止" };
  if (status === 0) return { en: "finished", zh: "已完成" };
  return typeof status === "number"
    ? { en: `failed with exit code ${status}`, zh: `失败，退出码 ${status}` }
    : { en: `was ended by ${status}`, zh: `被 ${status} 终止` };
}

export function backgroundReport(command: string, { status, output }: Ending): Words {
  const { en, zh } = statusWords(status);
  const lead = { en: `A background command ${en}.`, zh: `后台命令${zh}。` };
  return inBoth((language) => `${lead[language]}\n${codeBlock(`$ ${clip(command, 400)}\n${output}`.trimEnd())}`);
}

export function newCodeWarning(paths: string[]): Words {
  const lead = {
    en: "A command made files that git, an editor or an agent may run. Look at them before you open their folder:",
    zh: "一条命令创建了可能被 git、编辑器或智能体执行的文件。打开所在文件夹之前请先检查：",
  };
  return inBoth((language) => `${lead[language]}\n${codeBlock(clip(paths.join("\n"), 2000))}`);
}
