import * as z from "zod";
import { commandFor, type Profile } from "../config/profile.ts";
import { isPassing } from "../core/channel.ts";
import { messageOf } from "../core/errors.ts";
import type { Finding } from "../core/finding.ts";
import { parseJson } from "../core/text.ts";
import { verbatim, type Words } from "../core/words.ts";
import { type App, consoleLink } from "./app.ts";

const whoami = z.object({ profile: z.string() });

export async function checkCredentials(app: App, profile: Profile): Promise<Finding> {
  const check = "credentials";
  const calls = [app.call, app.cliCall].filter((call) => call !== undefined);
  const results = await Promise.allSettled(calls.map((call) => call({ op: "bot-id" })));
  const failed = results.findIndex(({ status }) => status === "rejected");
  if (failed < 0)
    return { check, state: "ok", text: { en: `Feishu accepts the app ${app.id}.`, zh: `应用 ${app.id} 的凭证有效。` } };

  const { reason } = results[failed] as PromiseRejectedResult;
  const command =
    failed === 0 && app.usesHttps ? commandFor(profile, "config set app.secret") : await toReplaceCliSecret(app);
  const network: Words = isPassing(reason)
    ? { en: "Check the network and HTTPS_PROXY. ", zh: "请检查网络和 HTTPS_PROXY。" }
    : verbatim("");
  return {
    check,
    state: "fail",
    text: {
      en: `Cannot sign in as the app ${app.id}: ${messageOf(reason)}`,
      zh: `无法以应用 ${app.id} 的身份登录：${messageOf(reason)}`,
    },
    fix: {
      en: `${network.en}If the secret has changed, copy it from the console into \`${command}\`.`,
      zh: `${network.zh}如果密钥已更换，请从开发者后台复制后运行 \`${command}\`。`,
    },
    link: consoleLink(app),
  };
}

/** Without `--name`, `config init` would replace all of lark-cli's profiles. So one that has no name is given one. */
async function toReplaceCliSecret({ cli, id, brand }: App): Promise<string> {
  const identity = await cli.run(["whoami"], { timeoutMs: 20_000 }).catch(() => "");
  const name = whoami.safeParse(parseJson(identity)).data?.profile ?? id;
  const init = (named: string): string =>
    `lark-cli config init --name ${named} --app-id ${id} --brand ${brand} --app-secret-stdin`;
  return name === id ? `lark-cli profile rename ${id} roost-${id} && ${init(`roost-${id}`)}` : init(name);
}
