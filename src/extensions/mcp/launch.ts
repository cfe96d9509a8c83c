import { createHash } from "node:crypto";
import { dirname, resolve } from "node:path";
import { isSecretVariable, MASKED, type Mask, masking, secretsIn } from "../../core/secrets.ts";
import { isRoostsSecret } from "../../skills/fetch.ts";
import { readBytes, statOf } from "../../skills/files.ts";
import { MAX_TREE_BYTES } from "../../skills/tree.ts";
import type { Server } from "./settings.ts";

const VARIABLE = /\$\{(?:env:)?(\w+)(?::-([^}]*))?\}/g;
/** Enough to find programs and to get through a proxy. */
const INHERITED =
  /^(PATH|PATHEXT|HOME|USER|LOGNAME|SHELL|LANG|LC_ALL|TZ|TMPDIR|TEMP|SYSTEMROOT|APPDATA|LOCALAPPDATA|USERPROFILE|(HTTPS?|NO)_PROXY|NODE_EXTRA_CA_CERTS)$/i;
const QUERY_VALUE = /(?<=[?&]([\w-]{1,64})=)[^&#]+/g;
const UNSET = ["false", "[]", "{}"];

/** A server's settings with their variables filled in. */
export type Launch = { mask: Mask } & (
  | { command: string; args: string[]; env: NodeJS.ProcessEnv; cwd: string }
  | { url: string; isSse: boolean; headers: Record<string, string> }
);

export function launchOf({ settings, file, shelf }: Server, env: NodeJS.ProcessEnv): Launch {
  const root = dirname(file);
  const secrets: string[] = [];
  const fill = (text: string, isPublic?: "in argv"): string =>
    text.replace(VARIABLE, (_match, name: string, fallback?: string) => {
      if (name === "PACKAGE_ROOT") return root;
      const value = env[name] || fallback;
      if (value === undefined) throw new Error(`${name} is not set in Roost's environment`);
      if (!isSecretVariable(name)) return value;
      if (isPublic) throw new Error(`${name} would be visible in the list of processes; pass it in "env"`);
      if (shelf.kind !== "profile" && isRoostsSecret(name)) throw new Error(`${name} is one of Roost's own secrets`);
      secrets.push(value);
      return value;
    });
  const filled = (values: Record<string, string>): Record<string, string> =>
    Object.fromEntries(Object.entries(values).map(([name, value]) => [name, fill(value)]));

  if ("url" in settings) {
    const [url, headers] = [fill(settings.url), filled(settings.headers)];
    if (!URL.canParse(url)) throw new Error('its "url" is not a valid address');
    const mask = masking([...secrets, ...secretsOf([...Object.entries(headers), ...new URL(url).searchParams])]);
    return { url, headers, isSse: settings.type === "sse", mask };
  }
  const own = filled(settings.env);
  // Only a project's own server starts in the workspace, where the agent could plant what it loads.
  const cwd = resolve(root, fill(settings.cwd ?? "."));
  if (!statOf(cwd)?.isDirectory()) throw new Error(`its "cwd", ${settings.cwd}, is not a folder`);
  return {
    command: fill(settings.command, "in argv"),
    args: settings.args.map((arg) => fill(arg, "in argv")),
    cwd,
    env: { ...Object.fromEntries(Object.entries(env).filter(([name]) => INHERITED.test(name))), ...own },
    mask: masking([...secrets, ...secretsIn(own)]),
  };
}

/** Changes with the settings, and with the files of the project that the command line names. */
export function fingerprint({ settings, shelf }: Server, launch: Launch): string {
  const hash = createHash("sha256").update(JSON.stringify([settings, launch]));
  if (shelf.kind !== "project" || !("command" in launch)) return hash.digest("hex");
  for (const word of [launch.command, ...launch.args]) {
    const path = resolve(launch.cwd, word);
    // A database that the server is given changes all the time, and does not run.
    const runs = word === launch.command || /\.([cm]?[jt]s|py|rb|php|sh|jar)$/.test(word);
    if (runs && shelf.bounds(path) && statOf(path)?.isFile()) hash.update(readBytes(path, () => true, MAX_TREE_BYTES));
  }
  return hash.digest("hex");
}

/** The settings as they are written, for a person to judge, without the keys that stand in them. */
export function shownSettings({ settings }: Server): string {
  const { description: _, ...rest } = settings;
  const set = Object.entries(rest).filter(([, value]) => !UNSET.includes(JSON.stringify(value)));
  return JSON.stringify(Object.fromEntries(set), (name, value) => {
    if (typeof value !== "string") return value;
    if (name !== "url") return hidden(name, value);
    return value.replace(/\?.*/, (query) => query.replace(QUERY_VALUE, (text, key) => hidden(key, text)));
  });
}

/** Only in its own place, or a key that repeats the host would hide the host. */
function hidden(name: string, value: string): string {
  return isSecretField(name) && !value.includes("${") ? MASKED : value;
}

function secretsOf(fields: [name: string, value: string][]): string[] {
  return fields.flatMap(([name, value]) => (isSecretField(name) ? value.replace(/^(Bearer|Basic) /i, "") : []));
}

function isSecretField(name: string): boolean {
  return /^(authorization|cookie)$/i.test(name) || isSecretVariable(name.replace(/-|(?<=[a-z])(?=[A-Z])/g, "_"));
}
