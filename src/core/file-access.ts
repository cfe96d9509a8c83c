import { isAbsolute, relative, sep } from "node:path";
import { type AccessLevel, ALLOW, type Verdict } from "./access.ts";

/** Every path here is absolute, with links resolved. */
export interface FileRules {
  access: AccessLevel;
  /** The workspace and the folders that the settings allow. */
  folders: string[];
  /** This conversation's attachments: the one part of Roost's state that tools may reach. */
  attachments: string;
  /** What the owner has allowed this turn to read. */
  approved: string[];
  secretStores: string[];
  /** Roost's own program, which runs as code whatever its names. */
  ownProgram?: string[];
}

/** Files and folders whose content git, a shell, an editor or an agent later runs. */
export const RUNS_AS_CODE = new Set([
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
  if (use === "write") {
    const isOwn = rules.ownProgram?.some((folder) => isWithin(path.toLowerCase(), folder.toLowerCase()));
    return isOwn || inside.every(runsAsCode) ? askToWrite(path, inside.length > 0) : ALLOW;
  }
  return inside.length > 0 || rules.approved.some((folder) => isWithin(path, folder)) ? ALLOW : askToRead(path);
}

/** The parts of Roost's own program that lie where these rules let a command write. */
export function exposedProgram({ ownProgram = [], folders }: FileRules): string[] {
  return ownProgram.filter((path) => folders.some((folder) => isWithin(path, folder)));
}

function askToRead(path: string): Verdict {
  const title = {
    en: "Read this, and anything in it, outside the workspace?",
    zh: "允许读取工作区之外的这个路径及其中的内容吗？",
  };
  return { verdict: "ask", title, detail: path, decider: "owner" };
}

function askToWrite(path: string, isInWorkspace: boolean): Verdict {
  const title = isInWorkspace
    ? { en: "Change a file that can later run as code?", zh: "允许修改这个之后可能被执行的文件吗？" }
    : { en: "Change a file outside the workspace?", zh: "允许修改工作区之外的这个文件吗？" };
  return { verdict: "ask", title, detail: path, decider: "owner" };
}

/** Whether `path` is `folder` or lies below it. */
export function isWithin(path: string, folder: string): boolean {
  const steps = relative(folder, path);
  return steps.split(sep)[0] !== ".." && !isAbsolute(steps);
}

function runsAsCode(path: string): boolean {
  return path.split(sep).some((name) => RUNS_AS_CODE.has(name.toLowerCase()));
}
