import { findProfile } from "../config/profile.ts";
import { messageOf } from "../core/errors.ts";
import { findPackage, installPackage, type Outcome, removePackage, saveRecord } from "../extensions/packages/manage.ts";
import { type Item, partsOf, partsOn, switched } from "../extensions/packages/parts.ts";
import { installedPackages } from "../extensions/packages/records.ts";
import { notingIn } from "../extensions/problems.ts";
import { shelvesFor } from "../extensions/shelves.ts";
import { plainLine } from "../skills/display.ts";
import { terminalInstaller } from "./confirm.ts";
import { chosenFolder, existingFolder, type ProjectOption, projectToList, warnOf } from "./project.ts";

interface InstallOptions extends ProjectOption {
  without?: string[];
  runScripts?: boolean;
  yes?: boolean;
}

const RESULTS: Record<Outcome["result"], string> = {
  installed: "is installed, and applies from the next turn",
  unchanged: "is up to date",
  declined: "was not installed",
};

export async function install(source: string, options: InstallOptions): Promise<void> {
  const wish = { source, project: existingFolder(options), off: options.without, runScripts: options.runScripts };
  report(await installPackage(wish, terminalInstaller(options.yes)));
}

/** One that fails does not hold up the rest. */
export async function update(name: string | undefined, options: InstallOptions): Promise<void> {
  const installer = terminalInstaller(options.yes);
  const folder = chosenFolder(options);
  const chosen = name
    ? [findPackage(installer.profile, name, folder)]
    : installedPackages(installer.profile, notingIn([])).filter(({ project }) => !folder || project === folder);
  if (chosen.length === 0) console.log("No packages are installed.");
  for (const { name: each, source, project } of chosen) {
    try {
      report(await installPackage({ source, project, runScripts: options.runScripts }, installer));
    } catch (error) {
      console.error(`roost: ${each} stays as it was. ${messageOf(error)}`);
      process.exitCode = 1;
    }
  }
}

export async function remove(name: string, options: ProjectOption): Promise<void> {
  await removePackage(findPackage(findProfile(process.env), name, chosenFolder(options)));
  console.log(`Removed ${name}.`);
}

export async function switchParts(
  name: string,
  parts: string[],
  to: "on" | "off",
  options: ProjectOption,
): Promise<void> {
  const installed = findPackage(findProfile(process.env), name, chosenFolder(options));
  const changed = { ...installed, off: switched(installed, parts.length > 0 ? parts : ["all"], to) };
  saveRecord(installed.folder, changed);
  show(installed.name, partsOf(changed));
}

export async function list(options: ProjectOption): Promise<void> {
  const profile = findProfile(process.env);
  const problems: string[] = [];
  const packages = installedPackages(profile, notingIn(problems));
  if (packages.length === 0) console.log("No packages are installed.");
  for (const installed of packages) {
    const { name, version, source, project } = installed;
    show(
      `${name}${version ? ` ${version}` : ""} from ${source}${project ? `, for ${project}` : ""}`,
      partsOf(installed),
    );
  }
  for (const shelf of shelvesFor(profile, projectToList(options, profile), notingIn([]))) {
    if (shelf.kind === "profile" || shelf.kind === "project") show(`In ${shelf.folder}`, partsOn(shelf));
  }
  warnOf(problems);
}

function show(title: string, { parts, problems }: { parts: Item[]; problems: string[] }): void {
  if (parts.length > 0) console.log(title);
  for (const { id, about, isOn } of parts) console.log(`  ${isOn ? "on " : "off"}  ${id}: ${plainLine(about, 1000)}`);
  warnOf(problems);
}

function report({ name, result }: Outcome): void {
  console.log(`${name} ${RESULTS[result]}.`);
}
