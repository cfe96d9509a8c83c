import { existsSync, readFileSync } from "node:fs";
import { dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import JSON5 from "json5";
import type * as z from "zod";
import { messageOf, SetupError } from "../core/errors.ts";
import { secretsIn } from "../core/secrets.ts";
import { SecretStore } from "./secret-store.ts";
import { complaint, type DeclaredSetting, declaredSettings, isTree, valueAt, withValue } from "./setting-tree.ts";
import { type Settings, settingsSchema } from "./settings.ts";

export type Tree = Record<string, unknown>;

/** Where settings come from, strongest first. */
export interface Layers {
  fromEnv: DeclaredSetting[];
  config: Tree;
  secrets: Tree;
}

/** The environment wins over the file, and the file over stored secrets and defaults. An empty variable is unset. */
export function loadSettings(file: string, env: NodeJS.ProcessEnv): Settings {
  const { fromEnv, config, secrets } = readLayers(file, env);
  const merged = fromEnv.reduce(
    (tree, { path, env: name = "" }) => withValue(tree, path, env[name]?.trim()),
    withSecrets(config, secrets),
  );
  const result = settingsSchema.safeParse(merged);
  if (result.success) return result.data;
  throw new SetupError(result.error.issues.map((issue) => explain(issue, `${file}: `, fromEnv)).join("; "));
}

export function readLayers(file: string, env: NodeJS.ProcessEnv): Layers {
  const config = readConfig(file);
  const store = new SecretStore(dirname(file));
  const set = declaredSettings().filter((setting) => setting.env && env[setting.env]?.trim());
  // A locked keychain must not get in the way of a key that is given otherwise.
  const held = Object.fromEntries(store.names().map((name) => [name, true]));
  const fromEnv = withEndpointPaired(set, withSecrets(config, held));
  const isWanted = (name: string): boolean =>
    declaredSettings().some(({ key }) => key === name) &&
    !fromEnv.some(({ key }) => key === name) &&
    valueAt(config, name.split(".")) === undefined;
  const wanted = store.names().filter(isWanted);
  return { fromEnv, config, secrets: Object.fromEntries(wanted.map((name) => [name, store.get(name)])) };
}

/** The settings that the environment changes. `isSaved` marks one that the profile has a value of its own for. */
export function changedByEnv(file: string, env: NodeJS.ProcessEnv): (DeclaredSetting & { isSaved: boolean })[] {
  const [here, there] = [loadSettings(file, env), loadSettings(file, {})];
  const { config, secrets } = readLayers(file, {});
  return readLayers(file, env)
    .fromEnv.filter(({ path }) => !isDeepStrictEqual(valueAt(here, path), valueAt(there, path)))
    .map((setting) => ({ ...setting, isSaved: setting.key in secrets || valueAt(config, setting.path) !== undefined }));
}

/** Every value that must not appear in a log or a message. */
export function knownSecrets(settings: Settings, env: NodeJS.ProcessEnv): (string | undefined)[] {
  return [
    ...declaredSettings().flatMap(({ secret, path }) =>
      secret ? [valueAt(settings, path) as string | undefined] : [],
    ),
    ...secretsIn(env),
  ];
}

/** A key that the shell holds for another program must not go to the file's server, nor the file's key to the shell's. */
function withEndpointPaired(fromEnv: DeclaredSetting[], config: Tree): DeclaredSetting[] {
  const others = fromEnv.filter(({ key }) => key !== "model.baseUrl" && key !== "model.apiKey");
  const fileHasPair = valueAt(config, ["model", "baseUrl"]) && valueAt(config, ["model", "apiKey"]);
  const shellHasHalf = fromEnv.length - others.length === 1;
  return fileHasPair && shellHasHalf ? others : fromEnv;
}

function withSecrets(config: Tree, secrets: Tree): Tree {
  return declaredSettings()
    .filter(({ key, path }) => key in secrets && valueAt(config, path) === undefined)
    .reduce((tree, { key, path }) => withValue(tree, path, secrets[key]), config);
}

/** What the file holds, unchecked. */
export function readConfig(file: string): Tree {
  const text = readText(file);
  const config = text.trim() ? parseConfig(text, file) : {};
  if (!isTree(config)) throw new SetupError(`${file} must hold one JSON object, in { }.`);
  const dotted = Object.entries(config).filter(([name]) => name.includes("."));
  const nested = Object.fromEntries(Object.entries(config).filter(([name]) => !/\.|^\$schema$/.test(name)));
  return dotted.reduce((tree, [name, value]) => withValue(tree, name.split("."), value), nested);
}

/** JSON5, so that comments and a trailing comma are fine. */
function parseConfig(text: string, file: string): unknown {
  try {
    return JSON5.parse(text);
  } catch (error) {
    const { lineNumber } = error as { lineNumber?: number };
    throw new SetupError(`${file}, line ${lineNumber}: not valid JSON (${messageOf(error)}). Fix that line.`);
  }
}

export function readText(file: string): string {
  if (!existsSync(file)) return "";
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(file));
  } catch (error) {
    throw new SetupError(`${file} must be a readable file saved as UTF-8: ${messageOf(error)}`);
  }
}

export function explain(issue: z.core.$ZodIssue, where: string = "", fromEnv: DeclaredSetting[] = []): string {
  const name = issue.path.join(".");
  if (issue.code === "unrecognized_keys") {
    const siblings = declaredSettings().filter(({ path }) => name === "" || path[0] === name);
    const known = new Set(siblings.map(({ path }) => path[issue.path.length]));
    return `${where}unknown setting "${[...issue.path, issue.keys[0]].join(".")}". Use one of: ${[...known].join(", ")}`;
  }
  const source = fromEnv.find(({ key }) => key === name)?.env ?? `${where}"${name}"`;
  return `${source} ${complaint(issue)}`;
}
