import { createRequire } from "node:module";
import { fileURLToPath, pathToFileURL } from "node:url";
import pLimit from "p-limit";
import { packagePath } from "../config/package.ts";
import { Trouble } from "../core/words.ts";
import { spawnOwned } from "../processes/spawn.ts";
import { type Extracted, type Extraction, recognise } from "./documents/formats.ts";

export interface DocumentLimits {
  seconds: number;
  megabytes: number;
}

const LIMITS: DocumentLimits = { seconds: 30, megabytes: 768 };
const DOCUMENT_NAME = /\.(pdf|docx?|xlsx?)$/i;
const twoAtOnce = pLimit(2);

/** Resolves to nothing for a file that is no document, such as an archive. Rejects with a `Trouble` that says why. */
export async function extractText(
  file: { path: string; bytes: Buffer },
  signal: AbortSignal,
  limits: DocumentLimits = LIMITS,
): Promise<Extracted | undefined> {
  const format = recognise(file.bytes);
  const extracted = format && (await twoAtOnce(inChild, [format, file.path], limits, signal));
  if (!extracted && DOCUMENT_NAME.test(file.path))
    throw new Trouble({ en: "it is damaged, or encrypted by other software", zh: "文件已损坏，或被其他软件加密" });
  return extracted;
}

/** A child gives the readers' memory back, and a worker's limit would not cover the buffers of an unpacked archive. */
async function inChild(
  args: string[],
  { seconds, megabytes }: DocumentLimits,
  signal: AbortSignal,
): Promise<Extracted | undefined> {
  signal.throwIfAborted();
  const child = await spawnOwned(process.execPath, [...childProgram(), ...args, String(megabytes)], {
    ipc: true,
    stdio: "ignore",
    extendEnv: false,
    env: {},
    timeout: seconds * 1000,
    cancelSignal: signal,
    killSignal: "SIGKILL",
    reject: false,
  } as const);
  signal.throwIfAborted();
  const [result] = child.ipcOutput as Extraction[];
  if (result?.trouble) throw new Trouble(result.trouble);
  if (result) return result.extracted;
  if (child.timedOut) throw new Trouble({ en: `it takes longer than ${seconds} s`, zh: `读取时间超过 ${seconds} 秒` });
  if (child.signal)
    throw new Trouble({ en: `it needs over ${megabytes} MB of memory`, zh: `所需内存超过 ${megabytes} MB` });
  throw new Trouble({ en: "the document reader crashed", zh: "文档读取程序意外退出" });
}

function childProgram(): string[] {
  if (!import.meta.url.endsWith(".ts")) return [packagePath("dist", "documents", "child.js")];
  const tsx = pathToFileURL(createRequire(import.meta.url).resolve("tsx")).href;
  return ["--import", tsx, fileURLToPath(new URL("documents/child.ts", import.meta.url))];
}
