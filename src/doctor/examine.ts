import { prepareFolders } from "../config/folders.ts";
import { knownSecrets, loadSettings } from "../config/load.ts";
import { findProfile, type Profile } from "../config/profile.ts";
import { restoreVariables } from "../config/secret-store.ts";
import type { Settings } from "../config/settings.ts";
import { messageOf, SetupError } from "../core/errors.ts";
import type { Finding } from "../core/finding.ts";
import { masking, secretsIn } from "../core/secrets.ts";
import { type Language, verbatim } from "../core/words.ts";
import { askResident } from "../resident/control.ts";
import { checkAgents } from "./agents.ts";
import { type App, openApp } from "./app.ts";
import { checkCredentials } from "./credentials.ts";
import { checkCallbacks, checkEvents, checkRivals } from "./events.ts";
import { checkLarkCli } from "./lark-cli.ts";
import { checkDisk, checkNode, checkSandbox } from "./machine.ts";
import { checkModels } from "./models.ts";
import { refuseSharedApp } from "./one-app.ts";
import { checkScopes } from "./scopes.ts";
import { checkResident, checkService } from "./service.ts";

export interface ExamineOptions {
  language: Language;
  /** Only what depends on the environment, and without which Roost cannot answer. */
  essentials?: boolean;
}

type Check = () => Finding | Finding[] | Promise<Finding | Finding[]>;

/** Runs every check that can be run. One that fails stops only those that depend on it. */
export async function examine(
  env: NodeJS.ProcessEnv,
  { language, essentials }: ExamineOptions,
): Promise<Finding<string>[]> {
  const profile = findProfile(env);
  const resident = askResident(profile, "status");
  const further = (checks: Record<string, Check>): Record<string, Check> => (essentials ? {} : checks);
  let secrets: (string | undefined)[] = secretsIn(env);

  const findings = await runAll({
    node: checkNode,
    async settings(): Promise<Finding[]> {
      restoreVariables(profile.folder, env);
      const settings = loadSettings(profile.config, env);
      secrets = knownSecrets(settings, env);
      const onceSignedIn = (app: App): Record<string, Check> =>
        further({
          ...grantChecks(app, settings, profile),
          connection: async (): Promise<Finding> => checkRivals(app, await resident),
        });
      return runAll({
        settings: (): Finding => checkSettings(profile, settings, env),
        "lark-cli": (): Promise<Finding[]> => checkApp(profile, settings, env, onceSignedIn),
        models: (): Promise<Finding[]> => checkModels(settings, profile),
        agents: (): Promise<Finding[]> => checkAgents(settings, profile),
      });
    },
    ...further({
      sandbox: checkSandbox,
      disk: (): Finding => checkDisk(profile),
      service: (): Promise<Finding> => checkService(profile, env),
      resident: async (): Promise<Finding> => checkResident(profile, await resident),
    }),
  });
  await resident.catch(() => undefined);
  const mask = masking(secrets);
  return findings.map(({ text, fix, ...rest }) => ({
    ...rest,
    text: mask(text[language]),
    fix: fix && mask(fix[language]),
  }));
}

/** What the app has been granted in the developer console. */
export function grantChecks(app: App, settings: Settings, profile: Profile): Record<string, Check> {
  return {
    scopes: (): Promise<Finding[]> => checkScopes(app, settings),
    events: (): Promise<Finding[]> => checkEvents(app, settings, profile),
    callbacks: (): Promise<Finding> => checkCallbacks(app),
  };
}

export async function runAll(checks: Record<string, Check>): Promise<Finding[]> {
  const results = Object.entries(checks).map(async ([check, run]): Promise<Finding | Finding[]> => {
    try {
      return await run();
    } catch (error) {
      // Its message names the fix already.
      if (error instanceof SetupError) return { check, state: "fail", text: verbatim(error.message) };
      const why = messageOf(error);
      const text = { en: `Cannot check the ${check}: ${why}`, zh: `无法检查 ${check}：${why}` };
      return { check, state: "warn", text, fix: { en: "Deal with that, and try again.", zh: "请处理后重试。" } };
    }
  });
  return (await Promise.all(results)).flat();
}

function checkSettings(profile: Profile, settings: Settings, env: NodeJS.ProcessEnv): Finding {
  const { workspace } = prepareFolders(profile, settings, env);
  const text = {
    en: `The settings of "${profile.name}" are valid, with the workspace \`${workspace}\`.`,
    zh: `“${profile.name}”的配置有效，工作区为 \`${workspace}\`。`,
  };
  return { check: "settings", state: "ok", text };
}

async function checkApp(
  profile: Profile,
  settings: Settings,
  env: NodeJS.ProcessEnv,
  onceSignedIn: (app: App) => Record<string, Check>,
): Promise<Finding[]> {
  const { cli, installation, finding } = await checkLarkCli(profile, settings, env);
  const rest = await runAll({
    async credentials(): Promise<Finding[]> {
      const app = openApp(settings, cli, installation);
      refuseSharedApp(app.id, profile);
      const credentials = await checkCredentials(app, profile);
      return [credentials, ...(credentials.state === "ok" ? await runAll(onceSignedIn(app)) : [])];
    },
  });
  return [finding, ...rest];
}
