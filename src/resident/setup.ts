import { chmodSync, mkdirSync } from "node:fs";
import { type Folders, prepareFolders } from "../config/folders.ts";
import { knownSecrets, loadSettings } from "../config/load.ts";
import { type Models, resolveModels } from "../config/models.ts";
import { findProfile, type Profile } from "../config/profile.ts";
import type { Settings } from "../config/settings.ts";
import { messageOf, SetupError } from "../core/errors.ts";
import { type Mask, masking } from "../core/secrets.ts";
import type { Language } from "../core/words.ts";
import { locateLarkCli } from "../lark/cli/locate.ts";
import { type Installation, LarkCli } from "../lark/cli/program.ts";
import type { Credentials } from "../lark/https/token.ts";

export const BASE_URLS: Record<string, string> = {
  feishu: "https://open.feishu.cn",
  lark: "https://open.larksuite.com",
};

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
  /** Set when events come in over Roost's own connection. */
  socket?: Credentials;
  /** With both of those, lark-cli is not looked for until this is called. It rejects with what is missing. */
  openCli(): Promise<OpenedCli>;
}

export type OpenedCli = Pick<Setup, "cli" | "installation">;
export type Feishu = Pick<Setup, "cli" | "installation" | "credentials" | "socket" | "openCli">;

/** Throws a `SetupError` for the first thing that is missing or wrong. */
export async function checkSetup(env: NodeJS.ProcessEnv, findFeishu: typeof checkFeishu = checkFeishu): Promise<Setup> {
  const profile = findProfile(env);
  const settings = loadSettings(profile.config, env);
  const feishu = await findFeishu(settings, env);
  const models = resolveModels(settings);
  makePrivateFolder(profile.folder);
  const folders = prepareFolders(profile, settings, env);
  return { ...feishu, env, profile, settings, models, folders, mask: masking(knownSecrets(settings, env)) };
}

export async function checkFeishu(settings: Settings, env: NodeJS.ProcessEnv): Promise<Feishu> {
  const opened = needsCli(settings) ? await openCli(settings, env) : undefined;
  const { cli, installation } = opened ?? unopenedCli(settings, env);
  return {
    cli,
    installation,
    credentials: usesHttps(settings) ? credentialsOf(settings, installation, "Calls over HTTPS need") : undefined,
    socket: settings.events === "socket" ? credentialsOf(settings, installation, "The socket needs") : undefined,
    openCli: async (): Promise<OpenedCli> => opened ?? openCli(settings, env),
  };
}

/** Whether Roost cannot hear or answer without lark-cli. */
export function needsCli({ events, api, app }: Settings): boolean {
  return events !== "socket" || api === "lark-cli" || !app.id;
}

export function usesHttps({ api, app }: Settings): boolean {
  return api ? api === "https" : app.secret !== undefined;
}

export function defaultLanguage({ settings, installation }: Pick<Setup, "settings" | "installation">): Language {
  return (settings.app.domain ?? installation.brand) === "lark" ? "en" : "zh";
}

export async function openCli({ lark, app }: Settings, env: NodeJS.ProcessEnv): Promise<OpenedCli> {
  const cli = new LarkCli(await locateLarkCli(lark.cli), lark.profile, env);
  const installation = await cli.inspect();
  if (app.id && installation.appId && app.id !== installation.appId) {
    throw new SetupError(
      `FEISHU_APP_ID is ${app.id}, but lark-cli listens as ${installation.appId}. Set ROOST_LARK_PROFILE to that app's profile.`,
    );
  }
  return { cli, installation };
}

export function unopenedCli({ lark, app }: Settings, env: NodeJS.ProcessEnv): OpenedCli {
  const installation: Installation = { version: "", appId: app.id, brand: "feishu", readsContentFromStdin: false };
  return { cli: new LarkCli(lark.cli, lark.profile, env), installation };
}

export function credentialsOf({ app }: Settings, installation: Installation, need: string): Credentials {
  const appId = app.id ?? installation.appId;
  if (!appId || !app.secret)
    throw new SetupError(`${need} the app's id and secret. Set FEISHU_APP_ID and FEISHU_APP_SECRET.`);
  return { appId, appSecret: app.secret, baseUrl: baseUrlOf(app.domain ?? installation.brand) };
}

export function baseUrlOf(domain: string): string {
  return BASE_URLS[domain] ?? domain.replace(/(\/open-apis)?\/*$/, "");
}

/** The user may have made the folder themselves, for config.json. */
export function makePrivateFolder(folder: string): void {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    chmodSync(folder, 0o700);
  } catch (error) {
    throw new SetupError(`Cannot create Roost's state folder (${messageOf(error)}). Point ROOST_HOME at another one.`);
  }
}
