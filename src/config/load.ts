import { existsSync, readFileSync } from "node:fs";
import JSON5 from "json5";
import type { z } from "zod";
import { messageOf, SetupError } from "../core/errors.ts";
import { isSecretVariable } from "../core/secrets.ts";
import { type DeclaredSetting, declaredSettings, type Settings, settingsSchema, valueAt } from "./settings.ts";

type Tree = Record<string, unknown>;

/** The environment wins over the file, and the file over the defaults. An empty variable counts as unset. */
export function loadSettings(file: string, env: NodeJS.ProcessEnv): Settings {
  const fromEnv = declaredSettings().filter((setting) => setting.env && env[setting.env]?.trim());
  const merged = fromEnv.reduce(
    (tree, { path, env: name = "" }) => withValue(tree, path, env[name]?.trim()),
    readConfig(file),
  );
  const result = settingsSchema.safeParse(merged);
  if (result.success) return result.data;
  throw new SetupError(result.error.issues.map((issue) => explain(issue, file, fromEnv)).join("; "));
}

/** Every value that must not appear in a log or a message. */
export function knownSecrets(settings: Settings, env: NodeJS.ProcessEnv): (string | undefined)[] {
  return [
    ...declaredSettings().flatMap(({ secret, path }) =>
      secret ? [valueAt(settings, path) as string | undefined] : [],
    ),
    ...Object.entries(env).flatMap(([name, value]) => (isSecretVariable(name) ? [value] : [])),
  ];
}

function readConfig(file: string): Tree {
  const text = existsSync(file) ? readText(file) : "";
  const config = text.trim() ? parseConfig(text, file) : {};
  if (!isTree(config)) throw new SetupError(`${file} must hold one JSON object, in { }.`);
  return config;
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

function readText(file: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(file));
  } catch (error) {
    throw new SetupError(`${file} must be a readable file saved as UTF-8: ${messageOf(error)}`);
  }
}

function withValue(tree: Tree, [name = "", ...rest]: string[], value: unknown): Tree {
  if (rest.length === 0) return { ...tree, [name]: value };
  const branch = tree[name] ?? {};
  return isTree(branch) ? { ...tree, [name]: withValue(branch, rest, value) } : tree;
}

function isTree(value: unknown): value is Tree {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Never quotes the value, which may be a secret. */
function explain(issue: z.core.$ZodIssue, file: string, fromEnv: DeclaredSetting[]): string {
  const name = issue.path.join(".");
  if (issue.code === "unrecognized_keys") {
    const siblings = declaredSettings().filter(({ path }) => name === "" || path[0] === name);
    const known = new Set(siblings.map(({ path }) => path[issue.path.length]));
    return `${file}: unknown setting "${[...issue.path, issue.keys[0]].join(".")}". Use one of: ${[...known].join(", ")}`;
  }
  const source = fromEnv.find(({ path }) => path.join(".") === name)?.env ?? `${file}: "${name}"`;
  if (issue.code === "invalid_value") return `${source} must be one of: ${issue.values.join(", ")}`;
  return issue.message.startsWith("must") ? `${source} ${issue.message}` : `${source} is wrong: ${issue.message}`;
}
