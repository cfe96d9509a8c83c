import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { OWNER_ID } from "../ids.ts";
import { exchange } from "./client.ts";
import { type App, type Config, configFolder, type Invocation, readConfig } from "./invocation.ts";
import { CliError, invalid, print, unmet } from "./output.ts";

const POLL_MS = 50;

export function listProfiles(): void {
  const { apps, currentApp = apps[0] && nameOf(apps[0]) } = readConfig();
  print(
    apps.map((app) => ({ name: nameOf(app), appId: app.appId, brand: app.brand, active: nameOf(app) === currentApp })),
  );
}

/** Unlike the real program, it keeps the secret in config.json. */
export function addProfile(call: Invocation): void {
  const [name, appId] = [call.required("name"), call.required("app-id")];
  const appSecret = call.has("app-secret-stdin") && readFileSync(0, "utf8").split("\n")[0]?.trim();
  if (!appSecret) throw invalid("app secret must be provided via stdin");
  const config = readConfig();
  if (config.apps.some((app) => app.name === name || app.appId === name))
    throw unmet(`profile "${name}" already exists`);
  if (config.apps.some((app) => app.appId === appId)) throw unmet(`app-id "${appId}" is already used by a profile`);
  writeConfig({
    ...config,
    apps: [...config.apps, { name, appId, appSecret, brand: call.optional("brand") ?? "feishu", users: [] }],
  });
}

export async function logIn(call: Invocation): Promise<void> {
  const { appId } = call.app();
  const device_code = call.optional("device-code");
  if (!device_code) {
    if (!call.has("no-wait") || !call.has("recommend")) throw invalid("please specify the scopes to authorize");
    const begun = await post("/oauth/v1/device_authorization", { client_id: appId, scope: "offline_access" });
    return print({ verification_url: begun.verification_uri_complete, device_code: begun.device_code });
  }
  for (;;) {
    const { error } = await post("/open-apis/authen/v2/oauth/token", { client_id: appId, device_code });
    if (!error) break;
    if (error !== "authorization_pending")
      throw new CliError("authentication", "unknown", `authorization failed: ${error}`);
    await sleep(POLL_MS);
  }
  const config = readConfig();
  writeConfig({
    ...config,
    apps: config.apps.map((app) => (app.appId === appId ? { ...app, users: [{ userOpenId: OWNER_ID }] } : app)),
  });
}

async function post(path: string, fields: Record<string, string>): Promise<Record<string, string>> {
  const payload = { contentType: "application/x-www-form-urlencoded", bytes: String(new URLSearchParams(fields)) };
  return JSON.parse((await exchange("POST", path, payload)).body.toString());
}

function nameOf({ name, appId }: App): string {
  return name ?? appId;
}

function writeConfig(config: Config): void {
  mkdirSync(configFolder(), { recursive: true });
  writeFileSync(join(configFolder(), "config.json"), JSON.stringify(config, null, 2), { mode: 0o600 });
}
