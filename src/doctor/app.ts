import { gzipSync } from "node:zlib";
import type { Settings } from "../config/settings.ts";
import { cliCarrier } from "../lark/cli/carrier.ts";
import type { Installation, LarkCli } from "../lark/cli/program.ts";
import { httpsCarrier } from "../lark/https/carrier.ts";
import type { LarkCall } from "../lark/request.ts";
import { BASE_URLS, credentialsOf, usesHttps } from "../resident/setup.ts";
import { usesSocket } from "./features.ts";

/** The Feishu app, as far as it is known before a resident runs. */
export interface App {
  id: string;
  brand: Installation["brand"];
  cli: LarkCli;
  /** The carrier that the settings choose. */
  call: LarkCall;
  usesHttps: boolean;
  /** lark-cli's carrier, where calls go over HTTPS but events still need lark-cli's credentials. */
  cliCall?: LarkCall;
}

export interface Additions {
  scopes?: string[];
  events?: string[];
  callbacks?: string[];
}

export function openApp(settings: Settings, cli: LarkCli, installation: Installation): App {
  const timeoutMs = settings.lark.timeoutSeconds * 1000;
  if (usesSocket(settings)) credentialsOf(settings, installation, "The socket needs");
  const cliCall = cliCarrier(cli, installation, timeoutMs);
  const id = installation.appId ?? settings.app.id ?? "";
  const known = { id, brand: settings.app.domain === "lark" ? ("lark" as const) : installation.brand, cli };
  if (!usesHttps(settings)) return { ...known, call: cliCall, usesHttps: false };
  const call = httpsCarrier(credentialsOf(settings, installation, "Calls over HTTPS need"), timeoutMs);
  return { ...known, call, usesHttps: true, cliCall: usesSocket(settings) ? undefined : cliCall };
}

export function consoleLink({ brand, id }: App): string {
  return `${BASE_URLS[brand]}/app/${encodeURIComponent(id)}`;
}

/** A page on which the app's owner adds these with one confirmation. lark-cli links to the same pages. */
export function linkToAdd({ brand, id }: App, { scopes = [], events = [], callbacks = [] }: Additions): string {
  const page = (name: string, query: string): string =>
    `${BASE_URLS[brand]}/page/${name}?clientID=${encodeURIComponent(id)}&${query}`;
  if (events.length + callbacks.length === 0)
    return page("scope-apply", `scopes=${encodeURIComponent(scopes.join(","))}`);
  const addons = {
    ...(scopes.length > 0 && { scopes: { tenant: scopes, user: [] } }),
    ...(events.length > 0 && { events: { items: { tenant: events, user: [] } } }),
    ...(callbacks.length > 0 && { callbacks: { items: callbacks } }),
  };
  return page("launcher", `addons=${gzipSync(JSON.stringify(addons)).toString("base64url")}`);
}
