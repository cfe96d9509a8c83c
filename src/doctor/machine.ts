import { existsSync, statfsSync } from "node:fs";
import { dirname } from "node:path";
import manifest from "../../package.json" with { type: "json" };
import type { Profile } from "../config/profile.ts";
import type { Finding } from "../core/finding.ts";
import { verbatim } from "../core/words.ts";

const OLDEST_NODE = manifest.engines.node.replace(">=", "");
const MEGABYTES = { tooFew: 50, few: 500 };

export function checkNode(version: string = process.versions.node): Finding {
  if (version.localeCompare(OLDEST_NODE, "en", { numeric: true }) >= 0)
    return { check: "node", state: "ok", text: verbatim(`Node ${version}`) };
  return {
    check: "node",
    state: "fail",
    text: { en: `Node ${version} is too old.`, zh: `Node ${version} 版本过低。` },
    fix: { en: `Install ${OLDEST_NODE} or later.`, zh: `请安装 ${OLDEST_NODE} 或更高版本。` },
    link: "https://nodejs.org/en/download",
  };
}

export function checkDisk({ folder }: Profile, megabytes: number = freeMegabytes(folder)): Finding {
  const free = megabytes < 1000 ? `${Math.floor(megabytes)} MB` : `${Math.floor(megabytes / 1000)} GB`;
  const text = { en: `${free} of disk space is free.`, zh: `磁盘剩余 ${free}。` };
  if (megabytes >= MEGABYTES.few) return { check: "disk", state: "ok", text };
  const fix = {
    en: `Free some for \`${folder}\`, or lower \`cleanup.maxMegabytes\`. Roost stops when it cannot store a message.`,
    zh: `请为 \`${folder}\` 腾出空间，或调低 \`cleanup.maxMegabytes\`。消息无法保存时 Roost 会停止。`,
  };
  return { check: "disk", state: megabytes < MEGABYTES.tooFew ? "fail" : "warn", text, fix };
}

export async function checkSandbox(): Promise<Finding> {
  const check = "sandbox";
  const problem = await (await import("../tools/shell/sandbox.ts")).whyNoSandbox();
  if (!problem)
    return { check, state: "ok", text: { en: "Shell commands run in a sandbox.", zh: "Shell 命令在沙箱中运行。" } };
  return {
    check,
    state: "warn",
    text: {
      en: `No sandbox, so each shell command asks first: ${problem}.`,
      zh: `没有沙箱，每条 Shell 命令都要先确认：${problem}。`,
    },
    fix:
      process.platform === "win32"
        ? { en: "Run Roost in WSL 2 to get one.", zh: "在 WSL 2 中运行 Roost 即可使用沙箱。" }
        : {
            en: "On Linux, install bubblewrap, socat and ripgrep, and allow user namespaces.",
            zh: "在 Linux 上请安装 bubblewrap、socat 和 ripgrep，并允许用户命名空间。",
          },
  };
}

function freeMegabytes(folder: string): number {
  if (!existsSync(folder)) return freeMegabytes(dirname(folder));
  const { bavail, bsize } = statfsSync(folder);
  return (bavail * bsize) / 1e6;
}
