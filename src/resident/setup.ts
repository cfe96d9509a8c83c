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

/** What the user has provided, checked. */
export interface Setup {
  profile: Profile;
  settings: Settings;
  models: Models;
  folders: Folders;
  mask: Mask;
  cli: LarkCli;
  installation: Installation;
}

/** Throws a `SetupError` for the first thing that is missing or wrong. */
export async function checkSetup(env: NodeJS.ProcessEnv): Promise<Setup> {
  const profile = findProfile(env);
  const settings = loadSettings(profile.config, env);
  const cli = new LarkCli(await locateLarkCli(settings.lark.cli), settings.lark.profile, env);
  const models = resolveModels(settings);
  makePrivateFolder(profile.folder);
  const folders = prepareFolders(profile, settings, env);
  return {
    profile,
    settings,
    models,
    folders,
    cli,
    mask: masking(knownSecrets(settings, env)),
    installation: await cli.inspect(),
  };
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
