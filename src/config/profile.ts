import { existsSync, readdirSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { SetupError } from "../core/errors.ts";

/** Where one profile keeps its state. */
export interface Profile {
  name: string;
  home: string;
  folder: string;
  config: string;
  database: string;
  lock: string;
  logs: string;
  /** One folder for each conversation: what was sent to Roost, downloaded or drawn. */
  attachments: string;
  /** Copies of the files that wait in the outbox. */
  outgoing: string;
}

export const DEFAULT_PROFILE = "default";
const NAME = /^\w[\w-]{0,199}$/;

/** The profile that ROOST_PROFILE names, else the one chosen with `roost profile use`, else the default. */
export function findProfile(env: NodeJS.ProcessEnv): Profile {
  const home = userPath(env.ROOST_HOME || "~/.roost");
  return profileIn(home, env.ROOST_PROFILE || chosenProfile(home));
}

export function profileIn(home: string, name: string): Profile {
  if (!NAME.test(name))
    throw new SetupError(`${JSON.stringify(name)} cannot name a profile. Use up to 200 letters, digits, - and _.`);
  const folder = join(home, "profiles", name);
  return {
    name,
    home,
    folder,
    config: join(folder, "config.json"),
    database: join(folder, "roost.db"),
    lock: join(folder, "lock"),
    logs: join(folder, "logs"),
    attachments: join(folder, "attachments"),
    outgoing: join(folder, "outgoing"),
  };
}

export function profilesIn(home: string): Profile[] {
  const folder = join(home, "profiles");
  const entries = existsSync(folder) ? readdirSync(folder, { withFileTypes: true }) : [];
  return entries.filter((entry) => !entry.isFile() && NAME.test(entry.name)).map(({ name }) => profileIn(home, name));
}

export function existing(profile: Profile): Profile {
  if (existsSync(profile.folder)) return profile;
  const names = profilesIn(profile.home).map(({ name }) => name);
  const others = names.length > 0 ? ` There are: ${names.join(", ")}.` : "";
  throw new SetupError(`There is no profile "${profile.name}".${others} \`${commandFor(profile, "init")}\` makes it.`);
}

export function choiceFile(home: string): string {
  return join(home, "current-profile");
}

export function chosenProfile(home: string): string {
  return (existsSync(choiceFile(home)) && readFileSync(choiceFile(home), "utf8").trim()) || DEFAULT_PROFILE;
}

/** What to type for a command to reach this profile. */
export function commandFor({ home, name }: Profile, command: string): string {
  return name === chosenProfile(home) ? `roost ${command}` : `roost ${command} --profile ${name}`;
}

/** An absolute path from one that a person typed, which may begin with `~`. */
export function userPath(path: string, from: string = "."): string {
  return resolve(
    from,
    path.replace(/^~(?=$|[/\\])/, () => homedir()),
  );
}
