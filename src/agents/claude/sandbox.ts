import which from "which";
import { z } from "zod";
import type { Setup } from "../external/driver.ts";
import { hiddenPaths } from "../external/setup.ts";

const none = z.tuple([]).optional();

export function hasSandbox(env: NodeJS.ProcessEnv): boolean {
  const isInstalled = (name: string): boolean => which.sync(name, { path: env.PATH, nothrow: true }) !== null;
  return process.platform === "darwin" || (process.platform === "linux" && ["bwrap", "socat"].every(isInstalled));
}

export function sandboxSettings({ rules, workspace, secretVariables }: Setup): object {
  const isReadOnly = rules.access === "read-only";
  return {
    sandbox: {
      enabled: true,
      failIfUnavailable: true,
      filesystem: {
        disabled: false,
        denyRead: hiddenPaths(rules),
        allowRead: [rules.attachments],
        allowWrite: isReadOnly ? [] : rules.folders,
        denyWrite: isReadOnly ? [workspace] : [],
      },
      credentials: { envVars: secretVariables.map((name) => ({ name, mode: "deny" })) },
    },
  };
}

/** Claude merges the user's lists with Roost's, so those can open holes. `settings` is its reply to `get_settings`. */
export function isSandboxTight(settings: unknown, { rules }: Setup): boolean {
  const filesystem = z.object({
    disabled: z.literal(false),
    allowRead: z.tuple([z.literal(rules.attachments)]),
    allow: none,
  });
  const sandbox = z.object({ enabled: z.literal(true), excludedCommands: none, filesystem });
  return z.object({ effective: z.object({ sandbox }) }).safeParse(settings).success;
}
