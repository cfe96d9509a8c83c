import { bestRealPath, namedWorkspace } from "../config/folders.ts";
import { loadSettings } from "../config/load.ts";
import { type Profile, userPath } from "../config/profile.ts";
import { SetupError } from "../core/errors.ts";
import type { Project } from "../extensions/shelves.ts";
import { statOf } from "../skills/files.ts";

export interface ProjectOption {
  /** `true` is the current folder. */
  project?: string | true;
}

export function chosenFolder({ project }: ProjectOption): string | undefined {
  return project === undefined ? undefined : bestRealPath(userPath(project === true ? "." : project));
}

export function existingFolder(options: ProjectOption): string | undefined {
  const folder = chosenFolder(options);
  if (folder && !statOf(folder)?.isDirectory()) throw new SetupError(`${folder} is not a folder.`);
  return folder;
}

/** Without the option, the profile's default workspace. */
export function projectToList(options: ProjectOption, profile: Profile): Project {
  const workspace = namedWorkspace(profile, loadSettings(profile.config, process.env));
  return { workspace: existingFolder(options) ?? bestRealPath(userPath(workspace)), secretStores: [] };
}

export function warnOf(problems: string[]): void {
  for (const problem of problems) console.error(`warning: ${problem}`);
}
