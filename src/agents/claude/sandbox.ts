import which from "which";
import * as z from "zod";
import type { Setup } from "../external/driver.ts";
import { codePaths, hiddenPaths } from "../external/setup.ts";

/** A rule that lets the file tools write outside the workspace lets sandboxed commands do so too. */
const WRITES_ELSEWHERE = /^(Edit|Write)\((\/|~|\.\.)/;

/** Claude checks only that the programs are installed, and then fails every command where they cannot work. */
export async function hasSandbox(env: NodeJS.ProcessEnv): Promise<boolean> {
  if (process.platform === "linux" && !(await which("socat", { path: env.PATH, nothrow: true }))) return false;
  const { whyNoSandbox } = await import("../../tools/shell/sandbox.ts");
  return (await whyNoSandbox()) === undefined;
}

export function sandboxSettings(setup: Setup): object {
  const { rules, workspace, secretVariables } = setup;
  return {
    enabled: true,
    failIfUnavailable: true,
    filesystem: {
      disabled: false,
      denyRead: hiddenPaths(setup),
      allowRead: [rules.attachments],
      allowWrite: writable(setup),
      denyWrite: rules.access === "read-only" ? [workspace] : codePaths(setup),
    },
    credentials: { envVars: secretVariables.map((name) => ({ name, mode: "deny" })) },
  };
}

/** Claude merges the user's lists with Roost's, so those can open holes. `settings` is its reply to `get_settings`. */
export function isSandboxTight(settings: unknown, setup: Setup): boolean {
  const filesystem = z.object({
    disabled: z.literal(false),
    allowRead: only([setup.rules.attachments]),
    allowWrite: only(writable(setup)),
    allow: only([]),
  });
  const sandbox = z.object({ enabled: z.literal(true), excludedCommands: only([]), filesystem });
  const allow = z.array(z.string().refine((rule) => !WRITES_ELSEWHERE.test(rule))).optional();
  const permissions = z.object({ allow, additionalDirectories: only(writable(setup)) }).optional();
  return z.object({ effective: z.object({ sandbox, permissions }) }).safeParse(settings).success;
}

function writable({ rules }: Setup): string[] {
  return rules.access === "read-only" ? [] : rules.folders;
}

function only(paths: string[]): z.ZodType {
  return z.array(z.enum(paths)).optional();
}
