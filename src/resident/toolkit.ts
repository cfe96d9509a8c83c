import { join } from "node:path";
import type { LiveSettings } from "../config/live-settings.ts";
import type { Courier } from "../conversation/delivery/courier.ts";
import type { Identity } from "../core/admission.ts";
import { TERMINAL_USER } from "../core/terminal.ts";
import type { Catalogue } from "../jobs/calls.ts";
import type { Meter } from "../lark/calls/meter.ts";
import { configTools } from "../tools/config.ts";
import { larkTool } from "../tools/lark/tool.ts";
import { type BashTool, bashTool } from "../tools/shell/tool.ts";
import type { Tool } from "../tools/tool.ts";
import { TOOLS } from "../tools/toolbox.ts";
import { webFetchTool } from "../tools/web.ts";
import type { Setup } from "./setup.ts";

export interface Toolkit {
  tools: Tool[];
  bash: BashTool;
}

export interface ToolkitOptions {
  settings: LiveSettings;
  identity: Identity;
  courier: Courier;
  meter: Meter;
}

/** Every tool, given what it needs beyond its turn. */
export function buildToolkit(setup: Setup, { settings, identity, courier, meter }: ToolkitOptions): Toolkit {
  const bash = bashTool({ env: setup.env, report: ({ replyTo }, words): void => void courier.say(replyTo, words) });
  const lark = larkTool(async () => ({
    ...(await openCatalogue(setup)),
    botOnly: settings.configured.lark.botOnly,
    countCall: (): void => meter.add(1),
    tellOwner: (words): void => void courier.say({ id: identity.ownerId ?? TERMINAL_USER }, words),
  }));
  return { bash, tools: [...TOOLS, bash, lark, webFetchTool, ...configTools(settings)] };
}

export async function openCatalogue({ profile, openCli }: Setup): Promise<Catalogue> {
  const { cli, installation } = await openCli();
  return { run: cli.spawn.bind(cli), version: installation.version, cacheFolder: join(profile.folder, "cache") };
}
