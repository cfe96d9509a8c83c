import { rm } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import type { Profile } from "../config/profile.ts";
import { messageOf, SetupError } from "../core/errors.ts";
import { details, slug } from "./display.ts";
import { type Installer, licenceIn, moveIntoPlace, withFetched } from "./fetch.ts";
import { ANYWHERE, namesIn, statOf } from "./files.ts";
import { readSkill, type StoredSkill } from "./skill.ts";
import { parseSource } from "./source.ts";
import { filesOf } from "./tree.ts";

/** `spec` is a source, with `@name` to pick one skill of several. Resolves to its name, or to nothing if declined. */
export function addSkill(spec: string, installer: Installer): Promise<string | undefined> {
  // In an npm source, the first `@` after the name gives the version.
  const isWhole = /^npm:@?[^@]+(@[^@]*)?$/.test(spec) || statOf(spec);
  const [, location = spec, wanted] = (isWhole ? undefined : /^(.+)@([\p{L}\p{N}_.-]+)$/u.exec(spec)) ?? [];
  return withFetched(parseSource(location), installer, async ({ folder, scratch, origin, licence }) => {
    const { name, description, license, place } = await pick(folder, location, wanted && slug(wanted));
    const target = folderOf(name, installer.profile) ?? join(installer.profile.folder, "skills", name);
    const files = await filesOf(place.folder, ANYWHERE);
    const shown = details([
      ["Skill", `${name}${statOf(target) ? " (replaces the one that you have)" : ""}`],
      ["About", description],
      ["Source", origin],
      ["Licence", license ?? licenceIn(place.folder) ?? licence],
      ["Files", `${files.length}: ${files.slice(0, 20).join(", ")}${files.length > 20 ? ", …" : ""}`],
    ]);
    if (!(await installer.confirm(shown))) return undefined;
    await moveIntoPlace(place.folder, target, scratch);
    return name;
  });
}

/** A skill that is a link loses only the link. */
export async function removeSkill(name: string, { profile, confirm }: Installer): Promise<boolean> {
  const folder = folderOf(name, profile);
  if (!folder) throw new SetupError(`You have no skill of your own named "${name}". See \`roost skills list\`.`);
  if (!(await confirm(details([["Delete", folder]])))) return false;
  await rm(folder, { recursive: true });
  return true;
}

function folderOf(name: string, profile: Profile): string | undefined {
  const root = join(profile.folder, "skills");
  const folders = namesIn(root).map((entry) => join(root, entry));
  return (
    folders.find((folder) => basename(folder) === name) ?? folders.find((folder) => tryRead(folder)?.name === name)
  );
}

async function pick(root: string, location: string, wanted: string | undefined): Promise<StoredSkill> {
  const problems: string[] = [];
  const all = (await filesOf(root, ANYWHERE))
    .filter((file) => basename(file).toLowerCase() === "skill.md")
    // A repository often keeps deeper copies of its skills for several agents.
    .sort((a, b) => a.split("/").length - b.split("/").length)
    .flatMap((file) => tryRead(join(root, dirname(file)), problems) ?? []);
  const names = [...new Set(all.map(({ name }) => name))];
  const chosen = wanted
    ? (all.find(({ name }) => name === wanted) ?? all.find(({ place }) => slug(basename(place.folder)) === wanted))
    : (names.length === 1 || all[0]?.place.folder === root) && all[0];
  if (chosen) return chosen;
  if (names.length === 0) throw new SetupError(problems[0]?.replace(root, location) ?? `${location} has no SKILL.md.`);
  const suffix = /^npm:@?[^@]+$/.test(location) ? "@latest@name" : "@name";
  throw new SetupError(`Add ${suffix} to ${location}, to choose one of: ${names.join(", ")}.`);
}

function tryRead(folder: string, problems: string[] = []): StoredSkill | undefined {
  try {
    return readSkill(folder, ANYWHERE);
  } catch (error) {
    problems.push(messageOf(error));
    return undefined;
  }
}
