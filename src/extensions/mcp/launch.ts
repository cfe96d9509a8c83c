import { createHash } from "node:crypto";
import { dirname, resolve } from "node:path";
import { isSecretVariable, MASKED, type Mask, masking, secretsIn } from "../../core/secrets.ts";
import { readBytes, statOf } from "../../skills/files.ts";
import { MAX_TREE_BYTES } from "../../skills/tree.ts";
import type { Server } from "./settings.ts";

const VARIABLE = /\$\{(?:env:)?(\w+)(?::-([^}]*))?\}/g;
/** Enough to find programs and to get through a proxy. */
const INHERITED =
  /^(PATH|PATHEXT|HOME|USER|LOGNAME|SHELL|LANG|LC_ALL|TZ|TMPDIR|TEMP|SYSTEMROOT|APPDATA|LOCALAPPDATA|USERPROFILE|(HTTPS?|NO)_PROXY|NODE_EXTRA_CA_CERTS)$/i;
const UNSET = ["false", "[]", "{}"];
const ROOSTS_OWN = /^(ROOST|FEISHU|LARK|OPENAI)/;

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
      if (shelf.kind !== "profile" && ROOSTS_OWN.test(name)) throw new Error(`${name} is one of Roost's own secrets`);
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
  return {
    command: fill(settings.command, "in argv"),
    args: settings.args.map((arg) => fill(arg, "in argv")),
    // Only a project's own server starts in the workspace, where the agent could plant what it loads.
    cwd: resolve(root, fill(settings.cwd ?? ".")),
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
  const shown = JSON.stringify(Object.fromEntries(set), (name, value) =>
    typeof value === "string" && isSecretField(name) && !value.includes("${") ? MASKED : value,
  );
  const query = "url" in settings && URL.canParse(settings.url) ? [...new URL(settings.url).searchParams] : [];
  return masking(secretsOf(query).filter((value) => !value.includes("${")))(shown);
}

function secretsOf(fields: [name: string, value: string][]): string[] {
  return fields.flatMap(([name, value]) => (isSecretField(name) ? value.replace(/^(Bearer|Basic) /i, "") : []));
}

function isSecretField(name: string): boolean {
  return /^(authorization|cookie)$/i.test(name) || isSecretVariable(name.replace(/-|(?<=[a-z])(?=[A-Z])/g, "_"));
}
