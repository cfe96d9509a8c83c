import { createHash } from "node:crypto";
import { existsSync, readlinkSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, isAbsolute } from "node:path";
import { changedByEnv, loadSettings } from "../config/load.ts";
import { findProfile, type Profile } from "../config/profile.ts";
import { SecretStore, variableName } from "../config/secret-store.ts";
import { isSecretVariable } from "../core/secrets.ts";
import type { ManagerName, Service } from "./record.ts";

const STOP_MARGIN_SECONDS = 15;
/** What Roost, lark-cli and the coding agents need from the shell, and a service manager does not provide. */
const NEEDED = [
  /^(https?|all|no)_proxy$/i,
  /^(NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR)|LANG|LC_ALL|TZ|XDG_(CONFIG|DATA)_HOME|ROOST_KEYCHAIN)$/,
  /^(LARKSUITE_CLI_|LARK_CLI_NO_PROXY)/,
  /^(ANTHROPIC_|CLAUDE_CONFIG_DIR$|CLAUDE_CODE_(OAUTH_TOKEN|USE_)|CODEX_(HOME|API_KEY)$|PI_CODING_AGENT_DIR$)/,
];
/** What every manager provides by itself. */
const PROVIDED = /^(HOME|USER|LOGNAME|SHELL|TMPDIR|XDG_RUNTIME_DIR|DBUS_SESSION_BUS_ADDRESS)$/;

/** Something that only the shell's environment holds, and the name to store it under. */
export interface ShellOnly {
  variable: string;
  key: string;
  /** The profile has another value under that name. */
  replaces: boolean;
}

export function planService(profile: Profile, manager: ManagerName, env: NodeJS.ProcessEnv): Service {
  const carried = neededIn(env).filter((variable) => !isSecret(variable));
  const folders = [...(env.PATH ?? "").split(delimiter), dirname(process.execPath)].filter(isAbsolute).map(lasting);
  return {
    manager,
    name: serviceName(profile),
    script: lasting(process.argv[1] ?? ""),
    env: {
      PATH: [...new Set(folders)].join(delimiter),
      ...Object.fromEntries(carried),
      ROOST_HOME: profile.home,
      ROOST_PROFILE: profile.name,
      ROOST_SERVICE: manager,
    },
    folder: profile.folder,
    userHome: homedir(),
    stopSeconds: Math.ceil(loadSettings(profile.config, env).drainSeconds) + STOP_MARGIN_SECONDS,
  };
}

/** The environment that the manager gives the service, as nearly as can be told from outside. */
export function environmentOf(service: Service, env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const provided = Object.entries(env).filter(([name]) =>
    process.platform === "win32" ? !/^(ROOST|FEISHU|OPENAI|LARK)/.test(name) : PROVIDED.test(name),
  );
  return { ...Object.fromEntries(provided), ...service.env };
}

/** Settings stay out of the unit, where they would overrule the file, and so do secrets. */
export function shellOnly(profile: Profile, env: NodeJS.ProcessEnv): ShellOnly[] {
  const { model } = loadSettings(profile.config, env);
  const stored = new SecretStore(profile.folder).variables();
  const secrets = neededIn(env)
    .filter(isSecret)
    .map(([variable]) => variable);
  // Where Roost has no model of its own, OpenAI's variables are there for a coding agent.
  const isAgents = (variable: string): boolean => !model.name && variable.startsWith("OPENAI_");
  const asVariable = (variable: string): ShellOnly => ({
    variable,
    key: variableName(variable),
    replaces: variable in stored,
  });
  return [
    ...changedByEnv(profile.config, env).map(({ key, env: variable = "", isSaved }) =>
      isAgents(variable) ? asVariable(variable) : { variable, key, replaces: isSaved },
    ),
    ...secrets.map(asVariable),
  ].filter(({ variable }) => stored[variable] !== env[variable]);
}

/** A path with a version in it, or in npx's cache, is gone after an upgrade. */
export function isFleeting(path: string): boolean {
  return /[\\/](v?\d+\.\d+\.\d+[^\\/]*|_npx)[\\/]/.test(path);
}

function neededIn(env: NodeJS.ProcessEnv): [string, string][] {
  return Object.entries(env).flatMap(([name, value]): [string, string][] =>
    value && NEEDED.some((pattern) => pattern.test(name)) ? [[name, value]] : [],
  );
}

/** An address may hold a password, and extra headers a token. */
function isSecret([name, value]: [string, string]): boolean {
  return isSecretVariable(name) || name.endsWith("_HEADERS") || (/proxy|_URL$/i.test(name) && value.includes("@"));
}

/** fnm gives each shell a link of its own, which goes at logout. */
function lasting(path: string): string {
  return path.replace(/^.*fnm_multishells[\\/][^\\/]+/, (link) => (existsSync(link) ? readlinkSync(link) : link));
}

function serviceName({ name, home }: Profile): string {
  const isUsualHome = home === findProfile({ ROOST_PROFILE: name }).home;
  return isUsualHome ? `roost-${name}` : `roost-${name}-${createHash("sha256").update(home).digest("hex").slice(0, 6)}`;
}
