import { join } from "node:path";
import type { Profile } from "../config/profile.ts";
import { head } from "../core/text.ts";
import { ANYWHERE, type Bounds, cachedReader } from "../skills/files.ts";
import type { Attempt } from "./problems.ts";
import { type Project, projectBounds } from "./shelves.ts";

const MAX_LENGTH = 20_000;

export interface Page {
  name: string;
  text: string;
}

const readPage = cachedReader((text) => text.trim());

export function profilePages({ folder }: Profile, attempt: Attempt): Page[] {
  return pagesIn(folder, ["SYSTEM.md", "SOUL.md", "USER.md"], ANYWHERE, attempt);
}

export function projectPages(project: Project, attempt: Attempt): Page[] {
  return pagesIn(project.workspace, [".roost/AGENTS.md", "AGENTS.md"], projectBounds(project), attempt);
}

export function headed({ name, text }: Page): string {
  return `# ${name}\n\n${text}`;
}

function pagesIn(folder: string, names: string[], bounds: Bounds, attempt: Attempt): Page[] {
  return names.flatMap((name) => {
    const path = join(folder, name);
    const text = attempt(() => readPage(path, bounds)) ?? "";
    attempt(() => {
      if (text.length > MAX_LENGTH) throw new Error(`${path}: only its first ${MAX_LENGTH} characters are used`);
    });
    return text ? { name, text: head(text, MAX_LENGTH) } : [];
  });
}
