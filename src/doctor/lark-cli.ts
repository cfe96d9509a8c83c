import type { Settings } from "../config/settings.ts";
import { messageOf } from "../core/errors.ts";
import type { Finding } from "../core/finding.ts";
import { verbatim } from "../core/words.ts";
import { type OpenedCli, openCli, unopenedCli } from "../resident/setup.ts";

/** Rejects if lark-cli is unusable, unless Roost's own socket and HTTPS do all but the `lark` tool's work. */
export async function checkLarkCli(
  settings: Settings,
  env: NodeJS.ProcessEnv,
): Promise<OpenedCli & { finding: Finding }> {
  const check = "lark-cli";
  try {
    const opened = await openCli(settings, env);
    return { ...opened, finding: { check, state: "ok", text: verbatim(`lark-cli ${opened.installation.version}`) } };
  } catch (error) {
    if (settings.events !== "socket" || settings.api === "lark-cli" || !settings.app.id) throw error;
    const text = { en: "Without lark-cli the agent cannot work in Feishu.", zh: "没有 lark-cli，智能体无法操作飞书。" };
    return { ...unopenedCli(settings, env), finding: { check, state: "warn", text, fix: verbatim(messageOf(error)) } };
  }
}
