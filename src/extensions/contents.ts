import { join } from "node:path";
import { namesIn } from "../skills/files.ts";
import { readSkill, type StoredSkill } from "../skills/skill.ts";
import { readServers, type Server } from "./mcp/settings.ts";
import type { Attempt } from "./problems.ts";
import { isOn, type Shelf } from "./shelves.ts";

export function skillsOn(shelf: Shelf, attempt: Attempt): (StoredSkill & { shelf: Shelf })[] {
  return (attempt(() => namesIn(shelf.skillsFolder)) ?? []).flatMap((name) => {
    const skill = attempt(() => readSkill(join(shelf.skillsFolder, name), shelf.bounds));
    return skill && isOn(shelf, "skills", skill.name) ? { ...skill, shelf } : [];
  });
}

export function serversOn(shelf: Shelf, attempt: Attempt): Server[] {
  return shelf.serverFiles.flatMap((file) =>
    (attempt(() => readServers(file, shelf.bounds)) ?? []).flatMap(({ name, check }) => {
      const settings = isOn(shelf, "mcp", name) ? attempt(check) : undefined;
      return settings ? { name, settings, file, shelf } : [];
    }),
  );
}
