import type { Settings } from "../config/settings.ts";
import { messageOf } from "../core/errors.ts";
import type { Finding } from "../core/finding.ts";
import { verbatim } from "../core/words.ts";
import { locateLarkCli } from "../lark/cli/locate.ts";
import { type Installation, LarkCli } from "../lark/cli/program.ts";
import { usesSocket } from "./features.ts";

export interface CheckedCli {
  cli: LarkCli;
  installation: Installation;
  finding: Finding;
}

/** Rejects if lark-cli is unusable, unless Roost's own socket and HTTPS do all but the `lark` tool's work. */
export async function checkLarkCli(settings: Settings, env: NodeJS.ProcessEnv): Promise<CheckedCli> {
  const { lark, app, api } = settings;
  const check = "lark-cli";
  try {
    const cli = new LarkCli(await locateLarkCli(lark.cli), lark.profile, env);
    const installation = await cli.inspect();
    return { cli, installation, finding: { check, state: "ok", text: verbatim(`lark-cli ${installation.version}`) } };
  } catch (error) {
    if (!usesSocket(settings) || api === "lark-cli" || !app.id) throw error;
    const brand = app.domain === "lark" ? "lark" : "feishu";
    const text = { en: "Without lark-cli the agent cannot work in Feishu.", zh: "没有 lark-cli，智能体无法操作飞书。" };
    return {
      cli: new LarkCli(lark.cli, lark.profile, env),
      installation: { version: "", appId: app.id, brand, readsContentFromStdin: false },
      finding: { check, state: "warn", text, fix: verbatim(messageOf(error)) },
    };
  }
}
