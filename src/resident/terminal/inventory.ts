import type { Opened } from "../../core/terminal.ts";
import { oneLine } from "../../core/text.ts";
import { skillsOn } from "../../extensions/contents.ts";
import { profilePages, projectPages } from "../../extensions/personal.ts";
import { notingIn } from "../../extensions/problems.ts";
import { firstOfEachName, shelvesFor } from "../../extensions/shelves.ts";
import { templatesOn } from "../../extensions/templates.ts";
import type { Core } from "./core.ts";

/** What the owner's turns get in this folder, but for lark-cli's own skills. The first turn reports any problems. */
export function inventory({ setup }: Core, workspace: string): Pick<Opened, "context" | "skills" | "commands"> {
  const { profile, folders } = setup;
  const project = { workspace, secretStores: folders.secretStores };
  const attempt = notingIn([]);
  const shelves = shelvesFor(profile, project, attempt);
  const skills = firstOfEachName(shelves.flatMap((shelf) => skillsOn(shelf, attempt)));
  const templates = firstOfEachName(shelves.flatMap((shelf) => attempt(() => templatesOn(shelf)) ?? []));
  return {
    context: [...profilePages(profile, attempt), ...projectPages(project, attempt)].map(({ name }) => name),
    skills: skills.map(({ name, description }) => ({ name, summary: oneLine(description) })),
    commands: templates.map(({ name, shelf }) => ({ name, summary: shelf.label })),
  };
}
