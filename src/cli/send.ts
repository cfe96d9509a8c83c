import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { SetupError } from "../core/errors.ts";
import type { Sending } from "../core/terminal.ts";
import { attach } from "../resident/terminal/client.ts";
import { readInput, readInputText } from "./print-input.ts";

const STDIN = "-";
const MAX_PIPED_BYTES = 100_000_000;
/** `EX_TEMPFAIL`, as with mail that has been queued. */
const EXIT_QUEUED = 75;

export interface SendOptions {
  to?: string;
  image?: string[];
  file?: string[];
  name: string;
}

export async function send(
  given: string | undefined,
  { to, image = [], file = [], name }: SendOptions,
): Promise<never> {
  if (to !== undefined && !/^o[uc]_\w+$/.test(to))
    throw new SetupError("--to must be an id that starts with ou_ or oc_.");
  const paths = [...image, ...file];
  const source = given ?? (paths.length === 0 && !process.stdin.isTTY ? STDIN : "");
  if ([source, ...paths].filter((one) => one === STDIN).length > 1)
    throw new SetupError("Standard input can be only one part of the message.");
  const text = (source === STDIN ? await readInputText() : source).trim();
  if (!text && paths.length === 0) throw new SetupError("There is nothing to send. Give a text, --image or --file.");

  const folder = paths.includes(STDIN) ? await mkdtemp(join(tmpdir(), "roost-send-")) : undefined;
  const piped = join(folder ?? "", basename(name));
  const files = paths.map((path, index): Sending["files"][number] => ({
    kind: index < image.length ? "image" : "file",
    path: path === STDIN ? piped : resolve(path),
  }));
  let delay: string | undefined;
  try {
    if (folder) await writeFile(piped, await readInput(MAX_PIPED_BYTES));
    delay = await post({ to, text, files });
  } finally {
    if (folder) await rm(folder, { recursive: true });
  }
  if (delay) console.error(`roost: Not sent yet (${delay}). It is in the outbox, and a running Roost will send it.`);
  process.exit(delay ? EXIT_QUEUED : 0);
}

async function post(sending: Sending): Promise<string | undefined> {
  const line = await attach(process.env, { onNews: () => undefined, onLost: () => undefined });
  if (line) return line.api.send(sending);
  return (await import("../resident/terminal/own-outbox.ts")).sendAlone(process.env, sending);
}
