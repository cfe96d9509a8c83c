import { commandFor, type Profile } from "../config/profile.ts";
import type { Settings } from "../config/settings.ts";
import { messageOf } from "../core/errors.ts";
import type { Finding } from "../core/finding.ts";
import { verbatim } from "../core/words.ts";
import { needsCli, type OpenedCli, openCli, unopenedCli } from "../resident/setup.ts";

/** Rejects if lark-cli is unusable, unless Roost's own socket and HTTPS do all but the `lark` tool's work. */
export async function checkLarkCli(
  profile: Profile,
  settings: Settings,
  env: NodeJS.ProcessEnv,
): Promise<OpenedCli & { finding: Finding }> {
  const check = "lark-cli";
  const standsAlone = !needsCli(settings);
  try {
    const opened = await openCli(settings, env);
    if (standsAlone && !settings.app.domain && opened.installation.brand === "lark")
      return { ...opened, finding: onWrongDomain(profile) };
    return { ...opened, finding: { check, state: "ok", text: verbatim(`lark-cli ${opened.installation.version}`) } };
  } catch (error) {
    if (!standsAlone) throw error;
    const text = { en: "Without lark-cli the agent cannot work in Feishu.", zh: "没有 lark-cli，智能体无法操作飞书。" };
    return { ...unopenedCli(settings, env), finding: { check, state: "warn", text, fix: verbatim(messageOf(error)) } };
  }
}

/** A resident that needs no lark-cli takes nothing from its profile. */
function onWrongDomain(profile: Profile): Finding {
  const command = `\`${commandFor(profile, "config set app.domain lark")}\``;
  return {
    check: "settings",
    state: "fail",
    text: {
      en: "The app is on Lark, but the socket would connect to Feishu.",
      zh: "应用在 Lark 上，但长连接会连到飞书。",
    },
    fix: { en: `Run ${command}.`, zh: `请运行 ${command}。` },
  };
}
