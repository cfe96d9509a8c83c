import { SetupError } from "../../core/errors.ts";
import { plainLine } from "../../skills/display.ts";
import { serversOn, skillsOn } from "../contents.ts";
import { shownSettings } from "../mcp/launch.ts";
import { notingIn } from "../problems.ts";
import { isOn, PARTS, type Part, type Placed, packageShelf, type Shelf } from "../shelves.ts";
import { templatesOn } from "../templates.ts";
import type { Installed } from "./records.ts";

export interface Item {
  /** Such as `skills/pdf`. */
  id: string;
  about: string;
  isOn: boolean;
}

interface Contents {
  parts: Item[];
  problems: string[];
}

export function partsOf(placed: Placed): Contents {
  return partsOn(packageShelf(placed));
}

/** Those that are switched off too. */
export function partsOn(shelf: Shelf): Contents {
  const problems: string[] = [];
  const attempt = notingIn(problems);
  const whole = { ...shelf, off: [] };
  const item = (part: Part, name: string, about: string): Item => ({
    id: `${part}/${name}`,
    about,
    isOn: isOn(shelf, part, name),
  });
  const parts = [
    ...skillsOn(whole, attempt).map(({ name, description }) => item("skills", name, plainLine(description, 100))),
    ...templatesOn(whole).map(({ name }) => item("prompts", name, `runs as /${name}`)),
    ...serversOn(whole, attempt).map((server) => item("mcp", server.name, shownSettings(server))),
  ];
  return { parts, problems };
}

export function checkParts(named: string[], parts: Item[]): void {
  const known = ["all", ...PARTS, ...parts.map(({ id }) => id)];
  const unknown = named.find((name) => !known.includes(name));
  if (unknown !== undefined) throw new SetupError(`There is no part "${unknown}". Use one of: ${known.join(", ")}.`);
}

/** What is off afterwards. A whole kind that is off stays so for items that an update adds. */
export function switched(installed: Installed, named: string[], to: "on" | "off"): string[] {
  const { parts } = partsOf(installed);
  checkParts(named, parts);
  if (to === "off") return [...new Set([...installed.off, ...named])];
  const covers = (wide: string, narrow: string): boolean =>
    wide === "all" || wide === narrow || narrow.startsWith(`${wide}/`);
  const without = (off: string): string[] => {
    if (named.some((name) => covers(name, off))) return [];
    if (!named.some((name) => covers(off, name))) return [off];
    return (off === "all" ? [...PARTS] : parts.map(({ id }) => id).filter((id) => covers(off, id))).flatMap(without);
  };
  return installed.off.flatMap(without);
}
