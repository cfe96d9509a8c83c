import { createInterface } from "node:readline";
import { findProfile } from "../config/profile.ts";
import { SetupError } from "../core/errors.ts";
import type { Installer } from "../skills/fetch.ts";

/** Shows the details in every case, and asks unless `--yes` was given. */
export function terminalInstaller(yes: boolean | undefined): Installer {
  async function confirm(details: string): Promise<boolean> {
    console.log(details);
    if (yes) return true;
    // This way Ctrl-C ends the input and not the process, so what was fetched is still removed.
    const lines = createInterface({ input: process.stdin, output: process.stdout, prompt: "Go ahead? [y/N] " });
    lines.prompt();
    const { value, done } = process.stdin.readableEnded
      ? { value: "", done: true }
      : await lines[Symbol.asyncIterator]().next();
    lines.close();
    if (done) throw new SetupError("There was no answer. Add --yes to go ahead without one.");
    return /^(y|yes|是)$/i.test(value.trim());
  }
  return { profile: findProfile(process.env), env: process.env, confirm };
}
