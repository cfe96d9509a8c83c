import { createReadStream } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { finished } from "node:stream/promises";
import { codeOf } from "../../core/errors.ts";
import type { AgentSession } from "../../core/run.ts";
import { readJsonLines } from "../../processes/json-lines.ts";
import { MAX_LISTED_SESSIONS } from "./driver.ts";

/** Enough to reach a first message that holds pictures. */
const HEAD_BYTES = 4 * 1024 * 1024;

/** Lists the sessions in a folder of JSON-lines transcripts, from what `describe` finds in the first entries of each. */
export async function readTranscripts(
  folder: string,
  describe: (entries: unknown[]) => Omit<AgentSession, "updatedAt"> | undefined,
): Promise<AgentSession[]> {
  const names = await readdir(folder).catch((error) => (codeOf(error) === "ENOENT" ? [] : Promise.reject(error)));
  const paths = names.filter((name) => name.endsWith(".jsonl")).map((name) => join(folder, name));
  const files = await Promise.all(paths.map(async (path) => ({ path, updatedAt: (await stat(path)).mtimeMs })));

  const sessions: AgentSession[] = [];
  for (const { path, updatedAt } of files.sort((a, b) => b.updatedAt - a.updatedAt).slice(0, MAX_LISTED_SESSIONS)) {
    const entries: unknown[] = [];
    const head = createReadStream(path, { end: HEAD_BYTES });
    readJsonLines(
      head,
      (entry) => entries.push(entry),
      () => undefined,
    );
    await finished(head);
    const session = describe(entries);
    if (session) sessions.push({ ...session, updatedAt });
  }
  return sessions;
}
