import { existsSync } from "node:fs";
import { text } from "node:stream/consumers";
import { ConfigEditor, isSecret, settingFor } from "../config/editor.ts";
import { EVERYWHERE, LiveSettings } from "../config/live-settings.ts";
import { loadSettings, readLayers } from "../config/load.ts";
import { commandFor, findProfile, type Profile } from "../config/profile.ts";
import { redact } from "../config/redact.ts";
import { isVariableName, SecretStore } from "../config/secret-store.ts";
import { declaredSettings, valueAt } from "../config/setting-tree.ts";
import type { Settings } from "../config/settings.ts";
import { messageOf, SetupError } from "../core/errors.ts";
import { MASKED } from "../core/secrets.ts";
import { askResident } from "../resident/control.ts";
import { Interview } from "../setup/interview.ts";
import { Database } from "../store/database.ts";
import { Notes } from "../store/notes.ts";
import { table } from "./table.ts";

interface Row {
  key: string;
  value: unknown;
  source: string;
}

export function show(wanted: string | undefined, { json }: { json?: boolean }): void {
  const all = rowsOf(findProfile(process.env));
  const within = all.filter(({ key }) => !wanted || `${key}.`.startsWith(`${wanted}.`));
  const rows = wanted && within.length === 0 ? [partOf(all, wanted)] : within;
  if (json) console.log(JSON.stringify(rows[0]?.key === wanted ? rows[0] : rows, null, 2));
  else console.log(table(rows.map(({ key, value, source }) => [key, source, value === null ? "-" : written(value)])));
}

export async function set(key: string, given: string | undefined): Promise<void> {
  const profile = findProfile(process.env);
  const isHidden = isSecret(key);
  if (given === undefined && !isHidden)
    throw new SetupError(`Give the value too: \`roost config set ${key} <value>\`.`);
  const value = given ?? (process.stdin.isTTY ? await new Interview().secret(key, "") : await text(process.stdin));
  if (isHidden && !value.trim()) throw new SetupError(`${key} must not be empty.`);
  console.log(`Saved ${key} in ${new ConfigEditor(profile, process.env).set(key, value.trim())}.`);
  if (isHidden && given) console.error("Your shell's history may keep that secret. Leave the value out to be asked.");
  await afterChange(profile, key);
}

export async function unset(key: string): Promise<void> {
  const profile = findProfile(process.env);
  const wasSet = new ConfigEditor(profile, process.env).unset(key);
  // For its complaint about a key that is no setting.
  if (!wasSet && !isVariableName(key)) settingFor(key);
  console.log(wasSet ? `Removed ${key}.` : `${key} was not set.`);
  await afterChange(profile, key);
}

async function afterChange(profile: Profile, key: string): Promise<void> {
  try {
    const source = rowsOf(profile).find((row) => `${key}.`.startsWith(`${row.key}.`))?.source ?? "";
    if (source === "chat") console.error("A change made in chat wins over this. See `/config` there.");
    if (source.startsWith("$")) console.error(`${source.slice(1)} is set in this shell, and wins over this.`);
  } catch (error) {
    console.error(`Something else is wrong: ${messageOf(error)}`);
  }
  if (await askResident(profile, "status")) console.log(`\`${commandFor(profile, "restart")}\` applies it.`);
}

function rowsOf(profile: Profile): Row[] {
  const configured = loadSettings(profile.config, process.env);
  const { fromEnv, config, secrets } = readLayers(profile.config, process.env);
  const { settings, changed } = withChatChanges(profile, configured);
  const store = new SecretStore(profile.folder);
  const kept = (key: string): string => (store.placeOf(key) === store.file ? "secrets.json" : "keychain");
  const sourceOf = (key: string): string => {
    const variable = fromEnv.find((setting) => setting.key === key)?.env;
    if (changed.has(key)) return "chat";
    if (variable) return `$${variable}`;
    if (valueAt(config, key.split(".")) !== undefined) return "config.json";
    return key in secrets ? kept(key) : "default";
  };
  return [
    ...declaredSettings().map(({ key, path }) => ({
      key,
      value: redact(valueAt(settings, path), MASKED, path) ?? null,
      source: sourceOf(key),
    })),
    ...store.names().flatMap((key) => (isVariableName(key) ? [{ key, value: MASKED, source: kept(key) }] : [])),
  ];
}

function withChatChanges(profile: Profile, settings: Settings): { settings: Settings; changed: Map<string, unknown> } {
  if (!existsSync(profile.database)) return { settings, changed: new Map() };
  const db = new Database(profile.database);
  try {
    const live = new LiveSettings(settings, new Notes(db), "en");
    return { settings: live.in(), changed: live.changesIn(EVERYWHERE) };
  } finally {
    db.close();
  }
}

function partOf(all: Row[], key: string): Row {
  const setting = settingFor(key);
  const { value, source } = all.find((row) => row.key === setting.key) as Row;
  return { key, value: valueAt(value, key.split(".").slice(setting.path.length)) ?? null, source };
}

function written(value: unknown): string {
  return typeof value === "string" && !/\p{Cc}/u.test(value) ? value : JSON.stringify(value);
}
