import which from "which";
import * as z from "zod";
import { isSecretVariable } from "../../core/secrets.ts";
import { type Words, wordsOf } from "../../core/words.ts";
import { defineTool, enforce, type Tool, type ToolContext } from "../tool.ts";
import { type Ending, runToEnd } from "./process.ts";
import type { Confined } from "./sandbox.ts";
import { askToRunBare, backgroundReport, newCodeWarning, statusWords } from "./words.ts";

const SECONDS = { foreground: 120, background: 3600, most: 86_400 };
const MAX_IN_BACKGROUND = 8;
/** Quoting for the sandbox lengthens a command, and Linux allows 128 KiB. */
const MAX_COMMAND_BYTES = 30_000;
const ROOSTS_OWN = /^(ROOST_|FEISHU_|LARKSUITE_CLI_|LARK_CLI$|OPENAI_)/;

const DESCRIPTION = `Run a bash command in the workspace and return its output. Each call is a new shell, with no input.
It normally runs in a sandbox: no network, no home folder, and writes only to the workspace and $TMPDIR, but not to .git or tools' settings. For installs, git commits and the like, set unsandboxed, which asks the owner.
For Feishu use the lark tool, not lark-cli.`;

const schema = z.object({
  command: z
    .string()
    .min(1)
    .refine((text) => !text.includes("\0"), "must not hold a NUL character")
    .refine((text) => Buffer.byteLength(text) <= MAX_COMMAND_BYTES, "is over 30 kB; write it to a file and run that"),
  timeout: z.coerce
    .number<number>()
    .positive()
    .max(SECONDS.most)
    .optional()
    .describe(`Seconds; ${SECONDS.foreground}, or ${SECONDS.background} in the background`),
  background: z.boolean().optional().describe("Return at once. The chat is told the result. Use this, not &"),
  unsandboxed: z.boolean().optional(),
});

export interface ShellSetup {
  env: NodeJS.ProcessEnv;
  /** Sends Markdown to the chat of a turn that may have ended. It holds a command's output, so mask it. */
  report(context: ToolContext, words: Words): void;
}

export interface BashTool extends Tool {
  /** Ends the background commands of the turns that `matches` picks, or all. Resolves to how many there were. */
  stopBackground(matches?: (context: ToolContext) => boolean): Promise<number>;
}

interface Background {
  context: ToolContext;
  stop: AbortController;
  reported: Promise<void>;
}

export function bashTool({ env: inherited, report }: ShellSetup): BashTool {
  const env = Object.fromEntries(
    Object.entries(inherited).filter(([name]) => !isSecretVariable(name) && !ROOSTS_OWN.test(name)),
  );
  const inBackground = new Set<Background>();
  // Found before the first command runs, which could otherwise plant its own `bash` on the path.
  let bash: Promise<string> | undefined;

  /** Resolves to nothing once the command may run outside the sandbox. */
  async function permit(
    shell: string,
    args: z.output<typeof schema>,
    context: ToolContext,
  ): Promise<Confined | undefined> {
    if (context.files.access === "full") return undefined;
    let reason: string | undefined;
    if (!args.unsandboxed) {
      const { confine, whyNoSandbox } = await import("./sandbox.ts");
      const confined = (await whyNoSandbox()) ?? (await confine(shell, args.command, env, context));
      if (typeof confined !== "string") return confined;
      reason = confined;
    }
    await enforce(askToRunBare(args.command, reason), context);
    return undefined;
  }

  async function run(args: z.output<typeof schema>, context: ToolContext): Promise<string> {
    if (args.background && context.allowance)
      throw new Error("Nothing may outlast a job's run. Run it in the foreground, with a timeout.");
    if (args.background && inBackground.size >= MAX_IN_BACKGROUND)
      throw new Error(`${MAX_IN_BACKGROUND} commands are in the background already. Wait for one to end.`);
    bash ??= which("bash");
    const shell = await bash;
    const confined = await permit(shell, args, context);
    const execute = async (stop: AbortSignal): Promise<Ending> => {
      const launch = {
        line: confined?.line ?? args.command,
        cwd: context.workspace,
        env: confined ? { ...env, TMPDIR: confined.temp } : env,
        timeoutMs: (args.timeout ?? (args.background ? SECONDS.background : SECONDS.foreground)) * 1000,
      };
      try {
        context.signal.throwIfAborted();
        return await runToEnd(shell, launch, stop);
      } finally {
        const made = (await confined?.release()) ?? [];
        if (made.length > 0) report(context, newCodeWarning(made));
      }
    };

    if (!args.background) {
      const { status, output } = await execute(context.signal);
      if (status === 0) return output;
      throw new Error(`${output}\n[The command ${statusWords(status).en}.]`.trimStart());
    }
    const stop = new AbortController();
    const reported = execute(stop.signal)
      .then((ending) => backgroundReport(args.command, ending), wordsOf)
      .then((words) => {
        inBackground.delete(command);
        report(context, words);
      });
    const command: Background = { context, stop, reported };
    inBackground.add(command);
    return "It is running in the background. The chat will be told how it ends; do not wait for it.";
  }

  return {
    ...defineTool({ name: "bash", description: DESCRIPTION, risk: "write", schema, run }),
    async stopBackground(matches = (): boolean => true): Promise<number> {
      const chosen = [...inBackground].filter(({ context }) => matches(context));
      for (const { stop } of chosen) stop.abort();
      await Promise.all(chosen.map(({ reported }) => reported));
      return chosen.length;
    },
  };
}
