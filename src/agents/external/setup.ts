import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join, relative } from "node:path";
import { realPath } from "../../config/folders.ts";
import { ownProgram } from "../../config/package.ts";
import { exposedProgram, isWithin, RUNS_AS_CODE } from "../../core/file-access.ts";
import type { Placement } from "../../core/run.ts";
import { isSecretVariable } from "../../core/secrets.ts";
import type { Rules, Setup } from "./driver.ts";
import type { CodingAgentOptions } from "./options.ts";

const ROOSTS_VARIABLE = /^(ROOST|FEISHU|LARK)/;
/** These stay even when Roost was given the same key. */
const AGENTS_VARIABLE = /^(ANTHROPIC|CLAUDE|CODEX)_/;
/** They hold the owner's other conversations. */
const TRANSCRIPTS = [".claude/projects", ".claude/history.jsonl", ".codex/sessions", ".pi/agent/sessions"];
/** Keys are commonly exported in these, or typed into them. */
const SHELL_FILES = [
  ...[".profile", ".bashrc", ".bash_profile", ".bash_history", ".zshrc", ".zshenv", ".zprofile", ".zsh_history"],
  ...[".config/fish", ".local/share/fish", ".env", ".codex/shell_snapshots"],
];

export function agentEnvironment(env: NodeJS.ProcessEnv, ownSecrets: string[]): NodeJS.ProcessEnv {
  const isOwn = (name: string): boolean =>
    (ROOSTS_VARIABLE.test(name) && isSecretVariable(name)) ||
    (Boolean(env[name]) && ownSecrets.includes(env[name] ?? "") && !AGENTS_VARIABLE.test(name));
  // Left behind, the address of Roost's model would be sent an agent's own login.
  const names = Object.keys(env).filter((name) => !isOwn(name === "OPENAI_BASE_URL" ? "OPENAI_API_KEY" : name));
  return Object.fromEntries(names.map((name) => [name, env[name]]));
}

export function localHome(env: NodeJS.ProcessEnv): string {
  return env.HOME ?? homedir();
}

/** `home` is the home folder on the agent's machine. */
export function rulesFor(place: Placement, isMember: boolean, home: string, options: CodingAgentOptions): Rules {
  const here = localHome(options.env);
  const overThere = (path: string): string => (isWithin(path, here) ? join(home, relative(here, path)) : path);
  return {
    access: place.access,
    isMember,
    folders: [place.workspace, ...(place.launcher ? [] : (options.allowedFolders ?? []))],
    attachments: place.attachments,
    approved: [],
    secretStores: [
      ...options.secretStores.map(overThere),
      ...(isMember ? TRANSCRIPTS.map((path) => join(home, path)) : []),
    ],
    ownProgram: place.launcher ? [] : ownProgram(),
    forbiddenPrograms: options.forbiddenPrograms,
  };
}

/** What a sandbox must hide. It brings its own `/proc`, without which programs do not run. */
export function hiddenPaths({ rules, home, isRemote }: Setup): string[] {
  const named = SHELL_FILES.map((name) => join(home, name));
  const shellFiles = isRemote ? [] : named.filter(existsSync).map(realPath);
  const paths = [...new Set([...rules.secretStores, ...rules.forbiddenPrograms, ...shellFiles])].filter(
    (path) => path !== "/proc",
  );
  return paths.filter((path) => !paths.some((other) => other !== path && isWithin(path, other)));
}

/** What a sandbox must keep from being written. For a name that is not there it would make a placeholder. */
export function codePaths({ workspace, isRemote, rules }: Setup): string[] {
  const named = [...RUNS_AS_CODE].map((name) => join(workspace, name));
  return isRemote ? [] : [...named, ...exposedProgram(rules)].filter(existsSync);
}
