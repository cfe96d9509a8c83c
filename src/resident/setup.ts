import { chmodSync, mkdirSync } from "node:fs";
import { type Folders, prepareFolders } from "../config/folders.ts";
import { knownSecrets, loadSettings } from "../config/load.ts";
import { type Models, resolveModels } from "../config/models.ts";
import { findProfile, type Profile } from "../config/profile.ts";
import type { Settings } from "../config/settings.ts";
import { messageOf, SetupError } from "../core/errors.ts";
import { type Mask, masking } from "../core/secrets.ts";
import { locateLarkCli } from "../lark/cli/locate.ts";
import { type Installation, LarkCli } from "../lark/cli/program.ts";
import type { Credentials } from "../lark/https/token.ts";

const BASE_URLS: Record<string, string> = { feishu: "https://open.feishu.cn", lark: "https://open.larksuite.com" };

/** What the user has provided, checked. */
export interface Setup {
  env: NodeJS.ProcessEnv;
  profile: Profile;
  settings: Settings;
  models: Models;
  folders: Folders;
  mask: Mask;
  cli: LarkCli;
  installation: Installation;
  /** Set when calls go out over HTTPS. */
  credentials?: Credentials;
}

/** Throws a `SetupError` for the first thing that is missing or wrong. */
export async function checkSetup(env: NodeJS.ProcessEnv): Promise<Setup> {
  const profile = findProfile(env);
  const settings = loadSettings(profile.config, env);
  const cli = new LarkCli(await locateLarkCli(settings.lark.cli), settings.lark.profile, env);
  const models = resolveModels(settings);
  makePrivateFolder(profile.folder);
  const folders = prepareFolders(profile, settings, env);
  const installation = await cli.inspect();
  const credentials = credentialsOf(settings, installation);
  return {
    env,
    profile,
    settings,
    models,
    folders,
    cli,
    installation,
    credentials,
    mask: masking(knownSecrets(settings, env)),
  };
}

function credentialsOf({ api, app }: Settings, installation: Installation): Credentials | undefined {
  if (app.id && installation.appId && app.id !== installation.appId) {
    throw new SetupError(
      `FEISHU_APP_ID is ${app.id}, but lark-cli listens as ${installation.appId}. Set ROOST_LARK_PROFILE to that app's profile.`,
    );
  }
  if (api === "lark-cli" || (!api && !app.secret)) return undefined;
  const appId = app.id ?? installation.appId;
  if (!appId || !app.secret)
    throw new SetupError("Calls over HTTPS need the app's id and secret. Set FEISHU_APP_ID and FEISHU_APP_SECRET.");
  const domain = app.domain ?? installation.brand;
  return { appId, appSecret: app.secret, baseUrl: BASE_URLS[domain] ?? domain.replace(/(\/open-apis)?\/*$/, "") };
}

/** The user may have made the folder themselves, for config.json. */
function makePrivateFolder(folder: string): void {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    chmodSync(folder, 0o700);
  } catch (error) {
    throw new SetupError(`Cannot create Roost's state folder (${messageOf(error)}). Point ROOST_HOME at another one.`);
  }
}
