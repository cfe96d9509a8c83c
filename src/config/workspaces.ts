import { statSync } from "node:fs";
import { code } from "../core/markdown.ts";
import { Trouble } from "../core/words.ts";
import { bestRealPath, type Folders, objectionTo } from "./folders.ts";
import { userPath } from "./profile.ts";
import type { Settings } from "./settings.ts";

export interface Workspace {
  /** A real path, or with a launcher a path on the other machine. */
  path: string;
  launcher?: string[];
}

/** A chat keeps a configured workspace by its name, so that a launcher only ever comes from the settings. */
export type WorkspaceChoice = { path: string } | { name: string };

/** The folders that a chat can work in. */
export class Workspaces {
  constructor(
    private readonly folders: Folders,
    readonly configured: Settings["workspaces"],
  ) {}

  resolve(choice: WorkspaceChoice | undefined): Workspace {
    if (choice && "path" in choice) return choice;
    const named = choice && Object.hasOwn(this.configured, choice.name) ? this.configured[choice.name] : undefined;
    if (!named) return { path: this.folders.workspace };
    return named.launcher ? named : { path: bestRealPath(userPath(named.path)) };
  }

  /** Returns the real path, or throws a `Trouble` that says why an agent cannot work there. */
  check(typed: string, from: string = this.folders.workspace): string {
    const path = bestRealPath(userPath(typed, from));
    const objection =
      objectionTo(path, this.folders) ?? (isFolder(path) ? undefined : { en: "is not a folder", zh: "不是文件夹" });
    if (!objection) return path;
    throw new Trouble({
      en: `${code(path)} ${objection.en}. Choose another with \`/cd\`.`,
      zh: `${code(path)} ${objection.zh}，请用 \`/cd\` 另选一个。`,
    });
  }
}

function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}
