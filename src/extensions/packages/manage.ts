import { createHash } from "node:crypto";
import { readFile, rm } from "node:fs/promises";
import { basename, join } from "node:path";
import * as z from "zod";
import { writePrivate } from "../../config/private-file.ts";
import type { Profile } from "../../config/profile.ts";
import { SetupError } from "../../core/errors.ts";
import { parseJson } from "../../core/text.ts";
import { details, plainLine, slug } from "../../skills/display.ts";
import { type Installer, moveIntoPlace, runProgram, withFetched } from "../../skills/fetch.ts";
import { ANYWHERE, readText, statOf } from "../../skills/files.ts";
import { parseSource } from "../../skills/source.ts";
import { filesOf } from "../../skills/tree.ts";
import { notingIn } from "../problems.ts";
import { checkParts, partsOf } from "./parts.ts";
import {
  FILES_FOLDER,
  type Installed,
  installedPackages,
  type PackageRecord,
  packagesFolder,
  RECORD_FILE,
} from "./records.ts";

const text = z
  .string()
  .transform((value) => plainLine(value, 100))
  .optional()
  .catch(undefined);
const manifestSchema = z.object({
  name: text,
  version: text,
  license: text,
  dependencies: z.record(z.string(), z.string()).catch({}),
});

export interface Wish {
  source: string;
  project?: string;
  /** Unset: as before. */
  off?: string[];
  runScripts?: boolean;
}

export interface Outcome {
  name: string;
  result: "installed" | "unchanged" | "declined";
}

/** Installs or updates. Until the new copy is whole, the old one stays. */
export function installPackage(wish: Wish, installer: Installer): Promise<Outcome> {
  const { project, runScripts } = wish;
  const source = parseSource(wish.source);
  return withFetched(source, installer, async ({ folder, scratch, origin, licence }) => {
    const manifest = readManifest(folder);
    const others = installedPackages(installer.profile, notingIn([])).filter((other) => other.project === project);
    const name =
      others.find((other) => other.source === source.location)?.name ?? (slug(manifest.name ?? "") || basename(folder));
    const before = others.find((other) => other.name === name);
    const digest = await digestOf(folder);
    const isSame = before?.digest === digest && before.source === source.location;
    if (isSame && !wish.off && !runScripts) return { name, result: "unchanged" };

    const [draft, files] = [join(scratch, "draft"), join(scratch, "draft", FILES_FOLDER)];
    await moveIntoPlace(folder, files, scratch);
    const off = wish.off ?? before?.off ?? [];
    const { parts, problems } = partsOf({ name, folder: draft, project, off });
    if (problems[0]) throw new SetupError(problems[0].replace(files, source.location));
    if (parts.length === 0) throw new SetupError(`${source.location} has no skills/, prompts/ or mcp.json.`);
    checkParts(wish.off ?? [], parts);

    const libraries = parts.some(({ id }) => id.startsWith("mcp/")) ? Object.entries(manifest.dependencies) : [];
    const needs = `${libraries.map((pair) => pair.join("@")).join(", ")}; install scripts ${runScripts ? "WILL run" : "will not run"}`;
    const shown = details([
      [
        "Package",
        `${name} ${manifest.version ?? ""}${before ? ` (replaces ${before.version ?? "the one"} from ${before.source})` : ""}`,
      ],
      ["Source", origin],
      ["Licence", manifest.license ?? licence],
      ["For", project ?? "you, in every workspace"],
      ...parts.map(({ id, about, isOn }): [string, string] => [isOn ? "Brings" : "Off", `${id}: ${about}`]),
      ...(libraries.length > 0 ? [["Needs", needs] satisfies [string, string]] : []),
    ]);
    if (!(await installer.confirm(shown))) return { name, result: "declined" };

    if (libraries.length > 0) await installLibraries(files, wish, installer);
    saveRecord(draft, { name, version: manifest.version, source: source.location, digest, project, off });
    const place = project ? `${name}@${createHash("sha256").update(project).digest("hex").slice(0, 12)}` : name;
    await moveIntoPlace(draft, join(packagesFolder(installer.profile), place), scratch);
    return { name, result: "installed" };
  });
}

/** Without `project`, the profile's package of that name, or else the only one that has it. */
export function findPackage(profile: Profile, name: string, project: string | undefined): Installed {
  const named = installedPackages(profile, notingIn([])).filter((installed) => installed.name === slug(name));
  const found =
    named.find((installed) => installed.project === project) ?? (!project && named.length === 1 && named[0]);
  if (found) return found;
  const hint =
    named.length > 0
      ? `Add --project with one of: ${named.map((other) => other.project ?? "(none)").join(", ")}`
      : "See `roost list`";
  throw new SetupError(`There is no package "${name}" there. ${hint}.`);
}

export async function removePackage({ folder }: Installed): Promise<void> {
  await rm(folder, { recursive: true });
}

export function saveRecord(folder: string, record: PackageRecord): void {
  writePrivate(join(folder, RECORD_FILE), JSON.stringify({ ...record, folder: undefined }, null, 2));
}

function readManifest(folder: string): z.output<typeof manifestSchema> {
  const path = join(folder, "package.json");
  const { data } = manifestSchema.safeParse(statOf(path) ? parseJson(readText(path, ANYWHERE)) : {});
  if (!data) throw new SetupError("Its package.json is not a valid JSON object.");
  return data;
}

async function digestOf(folder: string): Promise<string> {
  const hash = createHash("sha256");
  for (const file of await filesOf(folder, ANYWHERE))
    hash.update(`\0${file}\0`).update(await readFile(join(folder, file)));
  return hash.digest("hex");
}

function installLibraries(folder: string, { runScripts }: Wish, installer: Installer): Promise<string> {
  // Some versions of npm prepare a git dependency in spite of --ignore-scripts. Without a shell they cannot.
  const scripts = runScripts
    ? []
    : ["--ignore-scripts", `--script-shell=${join(folder, "package.json", "no-scripts")}`];
  const quiet = ["--no-audit", "--no-fund", "--loglevel=error"];
  return runProgram("npm", ["install", "--omit=dev", `--prefix=${folder}`, ...quiet, ...scripts], folder, installer);
}
