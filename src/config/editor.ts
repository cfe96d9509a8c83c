import { pathToFileURL } from "node:url";
import JSON5 from "json5";
import { SetupError } from "../core/errors.ts";
import { withoutValueInText, withValueInText } from "./json-edit.ts";
import { schemaFile } from "./json-schema.ts";
import { explain, readConfig, readText, type Tree } from "./load.ts";
import { agentNames } from "./models.ts";
import { writePrivate } from "./private-file.ts";
import type { Profile } from "./profile.ts";
import { isVariableName, SecretStore } from "./secret-store.ts";
import { type DeclaredSetting, declaredSettings, valueAt, withValue } from "./setting-tree.ts";
import { settingsSchema } from "./settings.ts";

/** Changes one setting at a time. A wrong value is refused before anything is written, and secrets skip the file. */
export class ConfigEditor {
  readonly #secrets: SecretStore;

  constructor(
    private readonly profile: Profile,
    private readonly env: NodeJS.ProcessEnv,
  ) {
    this.#secrets = new SecretStore(profile.folder);
  }

  /** Returns where the value went. */
  set(key: string, text: string): string {
    const value = isVariableName(key) ? text : checked(key, text, readConfig(this.profile.config));
    if (key === "agent") this.#checkAgent(String(value));
    if (!isSecret(key)) {
      this.#write(withValueInText(this.#text(), key.split("."), value));
      return this.profile.config;
    }
    this.#secrets.set(key, String(value), this.env);
    this.#remove(key);
    return this.#secrets.placeOf(key);
  }

  /** Says whether it was set. The key need not be a setting, so that a misspelt one can be removed. */
  unset(key: string): boolean {
    return [this.#remove(key), this.#secrets.delete(key)].includes(true);
  }

  /** Starts the file, if there is none. */
  create(): void {
    this.#write(this.#text());
  }

  #checkAgent(name: string): void {
    const known = agentNames(Object(valueAt(readConfig(this.profile.config), ["agents", "acp"])));
    if (!known.includes(name)) throw new SetupError(`"agent" must be one of: ${known.join(", ")}`);
  }

  #remove(key: string): boolean {
    const text = this.#text();
    const shorter = withoutValueInText(text, key.split("."));
    if (shorter !== text) this.#write(shorter);
    return shorter !== text;
  }

  #text(): string {
    // For its complaint about a file that cannot be parsed.
    readConfig(this.profile.config);
    const text = readText(this.profile.config);
    return text.trim() ? text : `${JSON.stringify({ $schema: pathToFileURL(schemaFile()) }, null, 2)}\n`;
  }

  #write(text: string): void {
    writePrivate(this.profile.config, text);
  }
}

/** The setting that a key names or lies within, as `model.params.temperature` lies within `model.params`. */
export function settingFor(key: string): DeclaredSetting {
  const all = declaredSettings();
  const setting = all.find((known) => `${key}.`.startsWith(`${known.key}.`));
  if (setting) return setting;
  const inside = all.filter((known) => known.key.startsWith(`${key}.`)).map((known) => known.key);
  if (inside.length > 0) throw new SetupError(`"${key}" is a group. Name one of: ${inside.join(", ")}`);
  const meant = all.find((known) => [known.env, known.key].some((name) => name?.toLowerCase() === key.toLowerCase()));
  if (meant) throw new SetupError(`unknown setting "${key}". Its name is "${meant.key}"`);
  const [issue] = settingsSchema.safeParse(withValue({}, key.split("."), "")).error?.issues ?? [];
  throw new SetupError(issue ? explain(issue) : `unknown setting "${key}"`);
}

export function isSecret(key: string): boolean {
  return isVariableName(key) || settingFor(key).secret === true;
}

/** The value that typed text stands for: as JSON, as it is, or as a list with commas, whichever the setting takes. */
export function checked(key: string, text: string, config: Tree = {}): unknown {
  const setting = settingFor(key);
  const path = key.split(".");
  // A part of a setting is checked along with its other parts, but a fault elsewhere must not get in the way.
  const around = withValue({}, setting.path, valueAt(config, setting.path));
  const results = [asJson(text), text, text.split(",")]
    .filter((value) => value !== undefined)
    .map((value) => ({ value, tree: withValue(around, path, value) }))
    .filter(({ value, tree }) => valueAt(tree, path) === value)
    .map(({ tree }) => settingsSchema.safeParse(tree));
  const value = valueAt(results.find(({ success }) => success)?.data, path);
  if (value !== undefined && !path.includes("__proto__")) return value;
  const issues = results.flatMap(({ error }) => error?.issues[0] ?? []);
  const telling = issues.find(({ code }) => code !== "invalid_type") ?? issues[0];
  throw new SetupError(telling ? explain(telling) : `"${key}" is wrong: set "${setting.key}" as a whole`);
}

function asJson(text: string): unknown {
  try {
    return JSON5.parse(text);
  } catch {
    return undefined;
  }
}
