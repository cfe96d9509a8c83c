import type { Opened } from "../../core/terminal.ts";
import { oneLine } from "../../core/text.ts";
import { skillsOn } from "../../extensions/contents.ts";
import { profilePages, projectPages } from "../../extensions/personal.ts";
import { notingIn } from "../../extensions/problems.ts";
import { firstOfEachName, shelvesFor } from "../../extensions/shelves.ts";
import { templatesOn } from "../../extensions/templates.ts";
import { LarkSkills } from "../../skills/lark.ts";
import type { Skill } from "../../skills/skill.ts";
import type { Core } from "../core.ts";

/** lark-cli is asked once for each of its versions. */
export async function larkSkills({ setup: { cli, installation, profile } }: Core): Promise<Skill[]> {
  const lark = new LarkSkills(cli, installation.version, profile);
  if (installation.version) await lark.load();
  return lark.skills;
}

/** What the owner's turns get in this folder. The first turn reports any problems. */
export function inventory(
  { setup }: Core,
  workspace: string,
  fromLark: Skill[],
): Pick<Opened, "context" | "skills" | "commands"> {
  const { profile, folders } = setup;
  const project = { workspace, secretStores: folders.secretStores };
  const attempt = notingIn([]);
  const shelves = shelvesFor(profile, project, attempt);
  const skills = firstOfEachName([...shelves.flatMap((shelf) => skillsOn(shelf, attempt)), ...fromLark]);
  const templates = firstOfEachName(shelves.flatMap((shelf) => attempt(() => templatesOn(shelf)) ?? []));
  return {
    context: [...profilePages(profile, attempt), ...projectPages(project, attempt)].map(({ name }) => name),
    skills: skills.map(({ name, description }) => ({ name, summary: oneLine(description) })),
    commands: templates.map(({ name, shelf }) => ({ name, summary: shelf.label })),
  };
}
