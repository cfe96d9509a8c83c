import { existsSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { ConfigEditor } from "../config/editor.ts";
import { readConfig } from "../config/load.ts";
import { writePrivate } from "../config/private-file.ts";
import {
  choiceFile,
  chosenProfile,
  commandFor,
  existing,
  findProfile,
  type Profile,
  profileIn,
  profilesIn,
} from "../config/profile.ts";
import { redact } from "../config/redact.ts";
import { SecretStore } from "../config/secret-store.ts";
import { SetupError } from "../core/errors.ts";
import { configuredValue } from "../doctor/one-app.ts";
import { askResident } from "../resident/control.ts";
import { installedService } from "../service/record.ts";
import { table } from "./table.ts";

export function create(name: string): void {
  const profile = named(name);
  if (existsSync(profile.folder)) throw new SetupError(`The profile "${name}" exists already.`);
  new ConfigEditor(profile, process.env).create();
  console.log(`Created the profile "${name}". \`${commandFor(profile, "init")}\` sets it up.`);
}

export async function list({ json }: { json?: boolean }): Promise<void> {
  const current = findProfile(process.env);
  const rows = await Promise.all(
    profilesIn(current.home).map(async (profile) => ({
      name: profile.name,
      current: profile.name === current.name,
      app: configuredValue(profile, "app.id"),
      agent: configuredValue(profile, "agent") ?? "builtin",
      running: await askResident(profile, "status").then(Boolean, () => true),
      service: installedService(profile)?.name,
    })),
  );
  if (json) return console.log(JSON.stringify(rows, null, 2));
  if (rows.length === 0) return console.log("There is no profile yet. `roost init` makes the first.");
  const lines = rows.map(({ name, current, app = "-", agent, running, service = "-" }) => [
    `${current ? "*" : " "} ${name}`,
    ...[app, agent, running ? "running" : "stopped", service],
  ]);
  console.log(table([["  PROFILE", "APP", "AGENT", "STATE", "SERVICE"], ...lines]));
}

export function use(name: string): void {
  writePrivate(choiceFile(existing(named(name)).home), `${name}\n`);
  console.log(`Commands now act on the profile "${name}".`);
  if (findProfile(process.env).name !== name) console.error("ROOST_PROFILE is set in this shell, and wins over this.");
}

export async function remove(name: string, { purge }: { purge?: boolean }): Promise<void> {
  const profile = existing(named(name));
  if (installedService(profile))
    throw new SetupError(`"${name}" has a service. Run \`${commandFor(profile, "service uninstall")}\` first.`);
  if (await askResident(profile, "status"))
    throw new SetupError(`"${name}" is running. Run \`${commandFor(profile, "stop")}\` first.`);

  console.log(purge ? deleteProfile(profile) : archive(profile));
  console.log("Its workspace, its Feishu app and lark-cli's profile for that app are left as they are.");
  if (chosenProfile(profile.home) === name) rmSync(choiceFile(profile.home), { force: true });
}

export function exportProfile(name: string | undefined): void {
  const profile = existing(name ? named(name) : findProfile(process.env));
  console.log(JSON.stringify(redact(readConfig(profile.config)), null, 2));
}

function archive({ home, name, folder }: Profile): string {
  const target = join(home, "archive", `${name}-${new Date().toISOString().replaceAll(":", "-")}`);
  mkdirSync(dirname(target), { recursive: true, mode: 0o700 });
  renameSync(folder, target);
  return `Moved "${name}" to ${target}. Move it back to ${folder} to restore it.`;
}

function deleteProfile({ name, folder }: Profile): string {
  const secrets = new SecretStore(folder);
  for (const secret of secrets.names()) secrets.delete(secret);
  rmSync(folder, { recursive: true });
  return `Deleted "${name}" and its secrets.`;
}

function named(name: string): Profile {
  return profileIn(findProfile(process.env).home, name);
}
