import { existsSync, readFileSync } from "node:fs";
import JSON5 from "json5";
import type * as z from "zod";
import { messageOf, SetupError } from "../core/errors.ts";
import { secretsIn } from "../core/secrets.ts";
import { complaint, type DeclaredSetting, declaredSettings, isTree, valueAt, withValue } from "./setting-tree.ts";
import { type Settings, settingsSchema } from "./settings.ts";

type Tree = Record<string, unknown>;

/** The environment wins over the file, and the file over the defaults. An empty variable counts as unset. */
export function loadSettings(file: string, env: NodeJS.ProcessEnv): Settings {
  const config = readConfig(file);
  const fromEnv = withEndpointPaired(
    declaredSettings().filter((setting) => setting.env && env[setting.env]?.trim()),
    config,
  );
  const merged = fromEnv.reduce((tree, { path, env: name = "" }) => withValue(tree, path, env[name]?.trim()), config);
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
    ...secretsIn(env),
  ];
}

/** A key that the shell holds for another program must not go to the file's server, nor the file's key to the shell's. */
function withEndpointPaired(fromEnv: DeclaredSetting[], config: Tree): DeclaredSetting[] {
  const others = fromEnv.filter(({ key }) => key !== "model.baseUrl" && key !== "model.apiKey");
  const fileHasPair = valueAt(config, ["model", "baseUrl"]) && valueAt(config, ["model", "apiKey"]);
  return fileHasPair && fromEnv.length - others.length === 1 ? others : fromEnv;
}

function readConfig(file: string): Tree {
  const text = existsSync(file) ? readText(file) : "";
  const config = text.trim() ? parseConfig(text, file) : {};
  if (!isTree(config)) throw new SetupError(`${file} must hold one JSON object, in { }.`);
  const dotted = Object.entries(config).filter(([name]) => name.includes("."));
  const nested = Object.fromEntries(Object.entries(config).filter(([name]) => !name.includes(".")));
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

function readText(file: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(file));
  } catch (error) {
    throw new SetupError(`${file} must be a readable file saved as UTF-8: ${messageOf(error)}`);
  }
}

function explain(issue: z.core.$ZodIssue, file: string, fromEnv: DeclaredSetting[]): string {
  const name = issue.path.join(".");
  if (issue.code === "unrecognized_keys") {
    const siblings = declaredSettings().filter(({ path }) => name === "" || path[0] === name);
    const known = new Set(siblings.map(({ path }) => path[issue.path.length]));
    return `${file}: unknown setting "${[...issue.path, issue.keys[0]].join(".")}". Use one of: ${[...known].join(", ")}`;
  }
  const source = fromEnv.find(({ key }) => key === name)?.env ?? `${file}: "${name}"`;
  return `${source} ${complaint(issue)}`;
}
