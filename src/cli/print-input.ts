import { isUtf8 } from "node:buffer";
import { once } from "node:events";
import { SetupError } from "../core/errors.ts";
import { SECOND } from "../core/time.ts";

/** Other programs often leave a child's input open and never write to it. */
const FIRST_BYTE_MS = 3 * SECOND;
/** Enough for the longest message in any script. */
const MAX_TEXT_BYTES = 800_000;

/** Piped input is the task if there is no other, and material for it otherwise. */
export async function readTask(task: string, waits: boolean): Promise<{ text: string; material?: string }> {
  const isComing = !process.stdin.isTTY && (waits || !task.trim() || (await isWrittenSoon()));
  const piped = isComing ? await readInputText() : "";
  if (task.trim()) return { text: task.trim(), material: piped.trim() ? piped : undefined };
  if (!piped.trim()) throw new SetupError('There is no task. Use `roost -p "task"`, or pipe one in.');
  return { text: piped.trim() };
}

export async function readInputText(): Promise<string> {
  const bytes = await readInput(MAX_TEXT_BYTES);
  if (!isUtf8(bytes) || bytes.includes(0))
    throw new SetupError("The piped input is not UTF-8 text. Name it as a file.");
  return bytes.toString();
}

export async function readInput(maxBytes: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of process.stdin) {
    size += chunk.length;
    if (size > maxBytes) throw new SetupError(`The piped input is over ${maxBytes / 1e6} MB. Name it as a file.`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

async function isWrittenSoon(): Promise<boolean> {
  try {
    const signal = AbortSignal.timeout(FIRST_BYTE_MS);
    await Promise.race(["readable", "end"].map((event) => once(process.stdin, event, { signal })));
    return true;
  } catch {
    console.error("roost: Nothing was piped in for 3 s, so I am going on without. --stdin waits; </dev/null does not.");
    return false;
  }
}
