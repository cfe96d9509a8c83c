import { isAbsolute, relative, sep } from "node:path";
import { type AccessLevel, ALLOW, type Verdict } from "./access.ts";

/** Every path here is absolute, with links resolved. */
export interface FileRules {
  access: AccessLevel;
  /** The workspace and the folders that the settings allow. */
  folders: string[];
  /** This conversation's attachments: the one part of Roost's state that tools may reach. */
  attachments: string;
  secretStores: string[];
}

/** Files and folders whose content git, a shell, an editor or an agent later runs. */
const RUNS_AS_CODE = new Set([
  ...[".git", ".gitconfig", ".gitmodules", ".husky", ".githooks", ".vscode", ".idea"],
  ...[".roost", ".claude", ".codex", ".pi", ".gemini", ".cursor", ".opencode", "opencode.json", ".mcp.json"],
  ...[".envrc", ".npmrc", ".profile", ".bashrc", ".bash_profile", ".zshrc", ".zshenv", ".zprofile"],
]);

export function decideFile(path: string, use: "read" | "write", rules: FileRules): Verdict {
  if (use === "write" && rules.access === "read-only") return { verdict: "refuse", reason: "access is read-only" };
  if (isWithin(path, rules.attachments)) return ALLOW;
  // Case is folded because the file systems of macOS and Windows ignore it.
  if (rules.secretStores.some((store) => isWithin(path.toLowerCase(), store.toLowerCase()))) {
    return { verdict: "refuse", reason: `${path} is in a secret store` };
  }
  if (rules.access === "full") return ALLOW;

  const inside = rules.folders.filter((folder) => isWithin(path, folder)).map((folder) => relative(folder, path));
  if (inside.length === 0)
    return { verdict: "ask", reason: `${path} is outside the workspace`, setting: "allow.folders" };
  if (use === "write" && inside.every(runsAsCode)) {
    return { verdict: "ask", reason: `${path} can later run as code`, setting: "allow.folders" };
  }
  return ALLOW;
}

/** Whether `path` is `folder` or lies below it. */
export function isWithin(path: string, folder: string): boolean {
  const steps = relative(folder, path);
  return steps.split(sep)[0] !== ".." && !isAbsolute(steps);
}

function runsAsCode(path: string): boolean {
  return path.split(sep).some((name) => RUNS_AS_CODE.has(name.toLowerCase()));
}
