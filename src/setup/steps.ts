import { log } from "@clack/prompts";
import { checked } from "../config/editor.ts";
import { SetupError } from "../core/errors.ts";
import type { Finding } from "../core/finding.ts";
import { type App, openApp } from "../doctor/app.ts";
import { checkCredentials } from "../doctor/credentials.ts";
import { grantChecks, runAll } from "../doctor/examine.ts";
import { LarkCli } from "../lark/cli/program.ts";
import { setUpAgent } from "./agent.ts";
import { setUpApp } from "./app.ts";
import { CliProfiles, findLarkCli } from "./lark-cli.ts";
import { offerLogin } from "./login.ts";
import type { Wizard } from "./wizard.ts";

/** Everything up to the point where Roost can run. */
export async function setUp(wizard: Wizard): Promise<App> {
  const { answers, editor, env } = wizard;
  if (answers.owner !== undefined) checked("owner", answers.owner);
  const executable = await findLarkCli(wizard);
  await setUpApp(wizard, new CliProfiles(executable, env));
  if (answers.owner && wizard.differs("--owner", answers.owner, wizard.settings.owner))
    editor.set("owner", answers.owner);
  await setUpAgent(wizard);
  await offerHttps(wizard);

  const cli = new LarkCli(executable, wizard.settings.lark.profile, env);
  const app = openApp(wizard.settings, cli, await cli.inspect());
  await checkGrants(wizard, app);
  await offerLogin(wizard, app);
  return app;
}

async function offerHttps(wizard: Wizard): Promise<void> {
  const { answers, ask, editor, settings } = wizard;
  if (answers.api === "https" && !settings.app.secret) throw new SetupError("--api https needs --app-secret-file.");
  if (answers.api && wizard.differs("--api", answers.api, settings.api)) editor.set("api", answers.api);
  if (answers.api || settings.api || !settings.app.secret) return;
  const unattended = wizard.env.FEISHU_APP_SECRET ? "https" : "lark-cli";
  const choices = [
    { value: "https", label: "Directly, over HTTPS", hint: "quicker replies: no process is started for each call" },
    { value: "lark-cli", label: "Through lark-cli", hint: "one process and one new connection for each call" },
  ];
  editor.set("api", await ask.choose("How should Roost call Feishu?", "--api", choices, { unattended }));
}

/** The platform may leave out what an app was created with, and says nothing when it does. */
async function checkGrants({ ask, settings, profile }: Wizard, app: App): Promise<void> {
  const credentials = await checkCredentials(app, profile);
  if (credentials.state !== "ok") throw new SetupError(written(credentials));
  for (;;) {
    const findings = await runAll(grantChecks(app, settings, profile));
    const lacks = findings.filter(({ state }) => state === "fail" || state === "warn");
    if (lacks.length === 0) return log.success("The app has the permissions and subscriptions that Roost needs.");
    for (const lack of lacks) (lack.state === "fail" ? log.error : log.warn)(written(lack));
    const isFatal = lacks.some(({ state }) => state === "fail");
    if (await ask.confirm("Check again, once you have done that?", "", { suggested: isFatal, unattended: false }))
      continue;
    if (isFatal)
      throw new SetupError("The app cannot work without that. The rest is saved, so run this again afterwards.");
    return;
  }
}

function written({ text, fix, link }: Finding): string {
  return [text.en, fix?.en, link].filter(Boolean).join("\n");
}
