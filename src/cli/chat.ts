import { SetupError } from "../core/errors.ts";
import type { Opening } from "../core/terminal.ts";

export interface ChatOptions {
  print?: string | true;
  json?: boolean;
  stdin?: boolean;
  continue?: boolean;
  resume?: boolean;
  session?: string;
  larkProfile?: string;
  quiet?: boolean;
  theme?: "light" | "dark";
}

export async function chat(options: ChatOptions, words: string[]): Promise<never> {
  const { print, json, stdin, larkProfile } = options;
  const env = { ...process.env, ...(larkProfile && { ROOST_LARK_PROFILE: larkProfile }) };
  const opening: Opening = { folder: process.cwd(), session: options.session, latest: options.continue };
  if (print !== undefined) {
    const task = [print === true ? [] : print, words].flat().join(" ");
    return exit(await (await import("./print.ts")).print(env, opening, task, options));
  }
  if (words.length > 0)
    throw new SetupError(`There is no command "${words[0]}". See \`roost --help\`, or give a task with -p.`);
  if (json || stdin) throw new SetupError("--json and --stdin need -p.");
  if (!process.stdin.isTTY || !process.stdout.isTTY)
    throw new SetupError('The chat needs a terminal. In a script or a pipe, use `roost -p "task"`.');
  // Where these are set, ink draws nothing until it ends.
  for (const name of ["CI", "CONTINUOUS_INTEGRATION"]) if (process.env[name]) process.env[name] = "false";
  await (await import("../terminal/chat.ts")).runChat(env, opening, options);
  return exit(0);
}

/** Writes to a pipe may still be under way. */
async function exit(code: number): Promise<never> {
  await Promise.all([process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write("", done))));
  process.exit(code);
}
