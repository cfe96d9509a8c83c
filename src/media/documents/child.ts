import { readFile } from "node:fs/promises";
import { Worker } from "node:worker_threads";
import { messageOf } from "../../core/errors.ts";
import { oneLine } from "../../core/text.ts";
import { Trouble } from "../../core/words.ts";
import { bounded, type Extracted, type Extraction, type Format } from "./formats.ts";

/** Runs in a thread of its own, since a parser may never yield. */
const MEMORY_WATCH = `
const { workerData: maxBytes } = require("node:worker_threads");
setInterval(() => process.memoryUsage.rss() > maxBytes && process.kill(process.pid, "SIGKILL"), 20);`;

const READERS: Record<Format, () => Promise<{ read(bytes: Buffer): Promise<Extracted | undefined> }>> = {
  pdf: () => import("./pdf.ts"),
  word: () => import("./word.ts"),
  excel: () => import("./excel.ts"),
  plain: () => import("./plain.ts"),
};

const [format, path, megabytes] = process.argv.slice(2) as [Format, string, string];
new Worker(MEMORY_WATCH, { eval: true, execArgv: [], workerData: Number(megabytes) * 1e6 });
process.send?.(await extract(), () => process.exit());

async function extract(): Promise<Extraction> {
  const [reader, bytes] = await Promise.all([READERS[format](), readFile(path)]);
  try {
    const extracted = await reader.read(bytes);
    return { extracted: extracted && bounded(extracted) };
  } catch (error) {
    if (error instanceof Trouble) return { trouble: error.words };
    const detail = oneLine(messageOf(error), 120);
    return { trouble: { en: `it seems to be damaged (${detail})`, zh: `文件似乎已损坏（${detail}）` } };
  }
}
