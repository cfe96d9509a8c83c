import { basename, dirname, join } from "node:path";
import { slug } from "./display.ts";
import { type Bounds, cachedReader } from "./files.ts";
import { summaryOf } from "./summary.ts";

export const SKILL_FILE = "SKILL.md";

export interface Skill {
  name: string;
  description: string;
  license?: string;
  /** Where it is on disk. lark-cli's are inside its binary. */
  place?: { folder: string; file: string; bounds: Bounds };
}

export type StoredSkill = Skill & Required<Pick<Skill, "place">>;

const readSummary = cachedReader((text, path) => {
  const summary = summaryOf(text);
  if (!summary.description) throw new Error("it is empty");
  return { ...summary, name: slug(summary.name ?? "") || slug(basename(dirname(path))) || "skill" };
});

/** Nothing if the folder is not a skill. */
export function readSkill(folder: string, bounds: Bounds): StoredSkill | undefined {
  for (const file of [SKILL_FILE, SKILL_FILE.toLowerCase()]) {
    const summary = readSummary(join(folder, file), bounds);
    if (summary) return { ...summary, place: { folder, file, bounds } };
  }
  return undefined;
}
