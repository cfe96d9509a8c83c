import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join, normalize, resolve } from "node:path";
import { parseArgs } from "node:util";
import { CliError, invalid } from "./output.ts";

export const VERSION = process.env.LARKSUITE_CLI_STAND_IN_VERSION ?? "1.0.89";

const VALUE_FLAGS = [
  ...["as", "profile", "params", "data", "file", "output", "type", "file-key", "message-id"],
  ...["chat-id", "user-id", "msg-type", "content", "idempotency-key"],
  ...["name", "app-id", "brand", "device-code"],
];
const SWITCHES = ["version", "verify", "force", "reply-in-thread", "app-secret-stdin", "no-wait", "json", "recommend"];

export interface App {
  name?: string;
  appId: string;
  appSecret: string;
  brand: string;
  users?: object[];
}

export interface Config {
  currentApp?: string;
  apps: App[];
}

/** One command line. Flags that Roost has no use for, such as `--text`, are unknown here on purpose. */
export class Invocation {
  readonly words: string[];
  readonly #flags: Record<string, unknown>;

  constructor(args: string[]) {
    const options = Object.fromEntries([
      ...VALUE_FLAGS.map((name) => [name, { type: "string" }]),
      ...SWITCHES.map((name) => [name, { type: "boolean" }]),
    ]);
    try {
      ({ positionals: this.words, values: this.#flags } = parseArgs({ args, options, allowPositionals: true }));
    } catch (error) {
      throw invalid(String(error));
    }
  }

  has(name: string): boolean {
    return this.#flags[name] !== undefined;
  }

  optional(name: string): string | undefined {
    return this.has(name) ? String(this.#flags[name]) : undefined;
  }

  required(name: string, prefix: string = ""): string {
    const value = this.optional(name);
    if (!value?.startsWith(prefix)) throw invalid(`--${name} is required (${prefix}xxx)`);
    return value;
  }

  /** The text of a flag that holds JSON; where `readsStdin`, a hyphen stands for standard input. */
  json(name: string, readsStdin: boolean): string {
    const value = this.optional(name) ?? "{}";
    const text = readsStdin && value === "-" ? readFileSync(0, "utf8") : value;
    try {
      JSON.parse(text);
    } catch {
      throw invalid(`--${name} is not valid JSON`);
    }
    return text;
  }

  app(): App {
    const profile = this.optional("profile");
    const app = readConfig().apps.find(({ name, appId }) => profile === undefined || profile === (name ?? appId));
    if (app) return app;
    const message = profile ? `profile "${profile}" not found` : "not configured";
    throw new CliError("config", "not_configured", message, { hint: "run `lark-cli config init --new`" });
  }
}

export function isAtLeast(version: string): boolean {
  const rank = (text: string): number => text.split(".").reduce((sum, part) => sum * 1000 + Number(part), 0);
  return rank(VERSION) >= rank(version);
}

export function localPath(path: string): string {
  if (isAbsolute(path) || normalize(path).startsWith(".."))
    throw invalid(`path must stay in the working directory: ${path}`);
  return resolve(path);
}

export function configFolder(): string {
  const { LARKSUITE_CLI_CONFIG_DIR: base = join(homedir(), ".lark-cli"), OPENCLAW_HOME } = process.env;
  return join(base, OPENCLAW_HOME ? "openclaw" : "");
}

export function readConfig(): Config {
  const file = join(configFolder(), "config.json");
  return existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : { apps: [] };
}
