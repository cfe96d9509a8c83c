import { join } from "node:path";
import { packagePath } from "../config/package.ts";
import type { Profile } from "../config/profile.ts";
import { isWithin } from "../core/file-access.ts";
import { ANYWHERE, type Bounds } from "../skills/files.ts";
import { FILES_FOLDER, type Installed, installedPackages } from "./packages/records.ts";
import type { Attempt } from "./problems.ts";

export const PARTS = ["skills", "prompts", "mcp"] as const;
export type Part = (typeof PARTS)[number];

/** A place that can hold skills, prompt templates and MCP servers. */
export interface Shelf {
  kind: "profile" | "project" | "package" | "shipped";
  label: string;
  /** It is the owner's alone. */
  isPrivate: boolean;
  /** Holds `skills/` and `prompts/`. */
  folder: string;
  skillsFolder: string;
  serverFiles: string[];
  bounds: Bounds;
  off: string[];
}

export interface Project {
  /** A real path. */
  workspace: string;
  secretStores: string[];
}

/** A package that is installed, or about to be. */
export type Placed = Pick<Installed, "name" | "folder" | "project" | "off">;

const SHIPPED: Shelf = {
  ...shelfAt(packagePath("src/skills/shipped"), []),
  kind: "shipped",
  label: "Roost",
  isPrivate: false,
  skillsFolder: packagePath("src/skills/shipped"),
};

/** Where two have the same name, the earlier shelf's wins. A workspace on another machine is no `project`. */
export function shelvesFor(profile: Profile, project: Project | undefined, attempt: Attempt): Shelf[] {
  const packages = installedPackages(profile, attempt);
  return [
    { ...shelfAt(profile.folder, ["mcp.json"]), kind: "profile", label: "yours", isPrivate: true },
    ...(project ? [projectShelf(project)] : []),
    ...packages.filter((installed) => project && installed.project === project.workspace).map(packageShelf),
    ...packages.filter((installed) => !installed.project).map(packageShelf),
    SHIPPED,
  ];
}

export function packageShelf({ name, folder, project, off }: Placed): Shelf {
  const files = shelfAt(join(folder, FILES_FOLDER), ["mcp.json", ".mcp.json"]);
  return { ...files, kind: "package", label: `package ${name}`, isPrivate: !project, off };
}

export function projectBounds({ workspace, secretStores }: Project): Bounds {
  const stores = secretStores.filter((store) => store.startsWith(workspace));
  return (real) => isWithin(real, workspace) && !stores.some((store) => isWithin(real, store));
}

export function isOn({ off }: Shelf, part: Part, name: string): boolean {
  return !off.some((item) => item === "all" || item === part || item === `${part}/${name}`);
}

export function firstOfEachName<Item extends { name: string }>(items: Item[]): Item[] {
  const seen = new Set<string>();
  return items.filter(({ name }) => !seen.has(name) && seen.add(name));
}

function projectShelf(project: Project): Shelf {
  const files = shelfAt(join(project.workspace, ".roost"), ["../.mcp.json"]);
  return { ...files, kind: "project", label: "project", isPrivate: false, bounds: projectBounds(project) };
}

function shelfAt(folder: string, serverFiles: string[]): Omit<Shelf, "kind" | "label" | "isPrivate"> {
  return {
    folder,
    skillsFolder: join(folder, "skills"),
    serverFiles: serverFiles.map((name) => join(folder, name)),
    bounds: ANYWHERE,
    off: [],
  };
}
