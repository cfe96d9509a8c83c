import { existsSync, lstatSync, mkdirSync, readlinkSync, realpathSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { codeOf, messageOf, SetupError } from "../core/errors.ts";
import { isWithin } from "../core/file-access.ts";
import type { Words } from "../core/words.ts";
import { type Profile, userPath } from "./profile.ts";
import type { Settings } from "./settings.ts";

const SECRETS_IN_HOME = [
  ...[".roost", ".lark-cli", ".local/share/lark-cli", "Library/Application Support/lark-cli"],
  ...[".ssh", ".gnupg", ".password-store", ".local/share/keyrings", "Library/Keychains"],
  ...[".aws", ".azure", ".kube", ".docker", ".config/gcloud", ".config/gh"],
  ...[".netrc", ".npmrc", ".pypirc", ".pgpass", ".git-credentials", ".cargo/credentials.toml"],
  ...[".claude/.credentials.json", ".claude.json", ".codex/auth.json", ".pi/agent/auth.json"],
  ...[".local/share/opencode/auth.json", ".gemini/oauth_creds.json"],
];
/** `/proc` shows every process's environment. */
const SYSTEM_SECRETS = ["/proc", "/etc/shadow", "/etc/ssh", "/run/secrets"];
const SYSTEM_FOLDERS = [
  "/etc",
  "/bin",
  "/sbin",
  "/lib",
  "/boot",
  "/dev",
  "/sys",
  "/usr/bin",
  "/usr/lib",
  "/System",
  "/Library",
];
const SHARED_ROOTS = [
  "/tmp",
  "/var/tmp",
  "/var/lib",
  "/usr/local",
  "/opt",
  "/mnt",
  "/home",
  "/Users",
  "/Volumes",
  "/Applications",
];

/** Real paths throughout. */
export interface Folders {
  workspace: string;
  allowed: string[];
  state: string;
  secretStores: string[];
}

/** Checks the folders that the agent may use, and creates the workspace. */
export function prepareFolders(profile: Profile, settings: Settings, env: NodeJS.ProcessEnv): Folders {
  const secretStores = [
    profile.home,
    ...SYSTEM_SECRETS,
    ...SECRETS_IN_HOME.map((path) => join(homedir(), path)),
    ...[env.LARKSUITE_CLI_CONFIG_DIR, env.LARKSUITE_CLI_DATA_DIR].filter((path) => path !== undefined && path !== ""),
    ...(env.CLAUDE_CONFIG_DIR ? [join(env.CLAUDE_CONFIG_DIR, ".credentials.json")] : []),
    ...(env.CODEX_HOME ? [join(env.CODEX_HOME, "auth.json")] : []),
  ].map((path) => bestRealPath(resolve(String(path))));

  const state = bestRealPath(profile.home);
  const checked = (path: string, setting: string): string => {
    const folder = bestRealPath(userPath(path));
    const objection = objectionTo(folder, { state, secretStores });
    if (objection) throw new SetupError(`${folder} ${objection.en}. Point ${setting} at a folder of its own.`);
    return folder;
  };
  const workspace = checked(namedWorkspace(profile, settings), "ROOST_WORKSPACE");
  try {
    mkdirSync(workspace, { recursive: true, mode: 0o700 });
  } catch (error) {
    throw new SetupError(`Cannot create the workspace (${messageOf(error)}). Point ROOST_WORKSPACE at another folder.`);
  }
  return {
    workspace,
    state,
    secretStores,
    allowed: settings.allow.folders.map((path) => checked(path, '"allow.folders"')),
  };
}

/** As it was typed, and unchecked. */
export function namedWorkspace(profile: Profile, settings: Settings): string {
  return settings.workspace ?? `~/roost-workspace/${profile.name}`;
}

/** Resolves links in a path that need not exist yet, including a link whose target does not. */
export function realPath(path: string): string {
  try {
    return realpathSync.native(path);
  } catch (error) {
    if (codeOf(error) !== "ENOENT" || dirname(path) === path) throw error;
    const parent = realPath(dirname(path));
    const named = join(parent, basename(path));
    const isLink = lstatSync(named, { throwIfNoEntry: false })?.isSymbolicLink();
    return isLink ? realPath(resolve(parent, readlinkSync(named))) : named;
  }
}

/** For folders named in settings or lists: one that cannot be entered cannot be read through either. */
export function bestRealPath(path: string): string {
  return existsSync(path) ? realPath(path) : join(bestRealPath(dirname(path)), basename(path));
}

/** A workspace is checked before every turn, and the system's own folders do not move. */
const realPaths = new Map<string, string>();

function real(systemPaths: string[]): string[] {
  for (const path of systemPaths) if (!realPaths.has(path)) realPaths.set(path, bestRealPath(resolve(path)));
  return systemPaths.map((path) => realPaths.get(path) as string);
}

/** Why no agent may be given this real path. */
export function objectionTo(
  folder: string,
  { state, secretStores }: Pick<Folders, "state" | "secretStores">,
): Words | undefined {
  if (real([homedir(), tmpdir(), ...SHARED_ROOTS]).some((root) => isWithin(root, folder)))
    return { en: "is too broad for an agent", zh: "范围太大，不能交给智能体" };
  if (real(SYSTEM_FOLDERS).some((system) => isWithin(folder, system)))
    return { en: "is a system folder", zh: "是系统目录" };
  if (isWithin(state, folder) || isWithin(folder, state))
    return { en: "overlaps Roost's own state", zh: "与 Roost 自己的数据目录重叠" };
  if (secretStores.some((store) => isWithin(folder, store)))
    return { en: "is in a secret store", zh: "位于存放密钥的目录中" };
  return undefined;
}
