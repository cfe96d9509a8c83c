import { randomUUID } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, join } from "node:path";
import type { Entry } from "@napi-rs/keyring";
import * as z from "zod";
import { messageOf, SetupError, succeeds } from "../core/errors.ts";
import { parseJson } from "../core/text.ts";
import { writePrivate } from "./private-file.ts";

const VARIABLE = "env.";

const held = z.union([z.string(), z.object({ keychain: z.string() })]);
const index = z.record(z.string(), held);
type Held = z.infer<typeof held>;

/**
 * A profile's secrets, by setting. `secrets.json` holds either the name of a keychain item, or, where the keychain
 * would not take it, the value itself.
 */
export class SecretStore {
  readonly file: string;

  constructor(private readonly folder: string) {
    this.file = join(folder, "secrets.json");
  }

  names(): string[] {
    return Object.keys(this.#read());
  }

  placeOf(name: string): string {
    return typeof this.#read()[name] === "object" ? "the keychain" : this.file;
  }

  get(name: string): string | undefined {
    const entry = this.#read()[name];
    if (typeof entry !== "object") return entry;
    try {
      const value = keychainItem(entry.keychain).getPassword();
      if (value === null) throw new Error("it is not there");
      return value;
    } catch (error) {
      throw new SetupError(
        `Cannot read ${name} from the keychain (${messageOf(error)}). Unlock it, or keep the secret in a file: \`ROOST_KEYCHAIN=off roost config set ${name} --profile ${basename(this.folder)}\`.`,
      );
    }
  }

  set(name: string, value: string, env: NodeJS.ProcessEnv): void {
    const account = `${basename(this.folder)} ${name} ${randomUUID().slice(0, 8)}`;
    const isKept = env.ROOST_KEYCHAIN !== "off" && succeeds(() => keychainItem(account).setPassword(value));
    this.#replace(name, isKept ? { keychain: account } : value);
  }

  /** Says whether there was one. */
  delete(name: string): boolean {
    const isHeld = this.names().includes(name);
    if (isHeld) this.#replace(name, undefined);
    return isHeld;
  }

  /** Variables that are secrets of other programs, such as a coding agent's key, which a service's unit cannot carry. */
  variables(): Record<string, string | undefined> {
    const names = this.names().filter(isVariableName);
    return Object.fromEntries(names.map((name) => [name.slice(VARIABLE.length), this.get(name)]));
  }

  #replace(name: string, entry: Held | undefined): void {
    const { [name]: old, ...others } = this.#read();
    writePrivate(this.file, `${JSON.stringify({ ...others, [name]: entry }, null, 2)}\n`);
    if (typeof old === "object") succeeds(() => keychainItem(old.keychain).deletePassword());
  }

  #read(): Record<string, Held> {
    if (!existsSync(this.file)) return {};
    const { data } = index.safeParse(parseJson(readFileSync(this.file, "utf8")));
    if (!data) throw new SetupError(`${this.file} is damaged. Move it away, and store the secrets again.`);
    return data;
  }
}

export function variableName(variable: string): string {
  return VARIABLE + variable;
}

export function isVariableName(name: string): boolean {
  return /^env\.[A-Za-z_]\w*$/.test(name);
}

/** Adds the profile's stored variables to an environment that lacks them. */
export function restoreVariables(folder: string, env: NodeJS.ProcessEnv): void {
  for (const [name, value] of Object.entries(new SecretStore(folder).variables())) env[name] ||= value;
}

/** The library is native, so it is loaded only for a profile that uses it. Linux's kernel keyring forgets at reboot. */
function keychainItem(account: string): Entry {
  const keyring: typeof import("@napi-rs/keyring") = createRequire(import.meta.url)("@napi-rs/keyring");
  return new keyring.Entry("roost", account, { linux: { store: "secret-service" } });
}
