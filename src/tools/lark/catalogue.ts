import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { writePrivate } from "../../config/private-file.ts";
import { type Command, readHelp } from "../../core/lark-command.ts";
import { oneLine } from "../../core/text.ts";
import { readFailure } from "../../lark/cli/failure.ts";
import type { RunLark } from "./setup.ts";

export interface Entry {
  command: Command;
  help: string;
}

/** The help of the deepest command that `words` lead to. `folder` keeps the answers of one lark-cli version. */
export async function lookUp(words: string[], run: RunLark, folder: string, signal: AbortSignal): Promise<Entry> {
  const file = join(folder, `${words.join(" ")}.txt`);
  const kept = await readFile(file, "utf8").catch(() => "");
  const known = readHelp(kept);
  if (known?.words.join() === words.join()) return { command: known, help: kept };

  const { stdout: help, stderr, failed } = await run([...words, "--help"], { timeout: 20_000, cancelSignal: signal });
  signal.throwIfAborted();
  const command = failed ? undefined : readHelp(help);
  if (!command) throw new Error(oneLine(readFailure(stderr)?.message ?? `lark-cli gave no help. ${stderr}`));
  if (command.words.join() === words.join()) writePrivate(file, help);
  return { command, help };
}
