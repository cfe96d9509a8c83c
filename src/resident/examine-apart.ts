import * as z from "zod";
import type { Finding } from "../core/finding.ts";
import { oneLine, parseJson } from "../core/text.ts";
import { spawnOwned } from "../processes/spawn.ts";

const PATIENCE_MS = 120_000;

const report = z.object({
  findings: z.array(
    z.object({
      check: z.string(),
      state: z.enum(["ok", "off", "warn", "fail"]),
      text: z.string(),
      fix: z.string().optional(),
      link: z.string().optional(),
    }),
  ),
});

export interface Examination {
  /** Node and Roost's entry point. */
  command: [node: string, ...args: string[]];
  flags: string[];
  env: NodeJS.ProcessEnv;
  cwd?: string;
  signal?: AbortSignal;
}

/** Runs the doctor in a process of its own, which has exactly this environment. */
export async function examineApart({ command, flags, env, cwd, signal }: Examination): Promise<Finding<string>[]> {
  const [node, ...args] = command;
  const options = { env, cwd, extendEnv: false, reject: false, stdin: "ignore", timeout: PATIENCE_MS } as const;
  const result = await spawnOwned(node, [...args, "doctor", "--json", ...flags], { ...options, cancelSignal: signal });
  const { data } = report.safeParse(parseJson(result.stdout ?? ""));
  if (!data) throw new Error(`Roost does not run: ${oneLine(result.stderr || result.shortMessage || "no report")}`);
  return data.findings;
}
