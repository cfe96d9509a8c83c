import { createReadStream, statSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { findProfile } from "../config/profile.ts";
import { formatLogLine, LOG_NAME } from "../resident/log-format.ts";

const LINES_SHOWN = 100;
const POLL_MS = 200;

export async function logs({ follow }: { follow?: boolean }): Promise<void> {
  const nextLines = lineReader(join(findProfile(process.env).logs, LOG_NAME));
  const show = (lines: string[]): void => {
    for (const line of lines) console.log(formatLogLine(line));
  };
  const earlier = await nextLines();
  if (earlier.length === 0 && !follow) console.log("Nothing has been logged yet.");
  show(earlier.slice(-LINES_SHOWN));
  while (follow) {
    await sleep(POLL_MS);
    show(await nextLines());
  }
}

/** Each call gives the whole lines added since the last, and starts over when the file has been rotated. */
function lineReader(path: string): () => Promise<string[]> {
  let position = { inode: 0, offset: 0 };
  return async () => {
    const file = statSync(path, { throwIfNoEntry: false });
    if (!file) return [];
    if (file.ino !== position.inode || file.size < position.offset) position = { inode: file.ino, offset: 0 };
    const added = await buffer(createReadStream(path, { start: position.offset }));
    const whole = added.subarray(0, added.lastIndexOf("\n") + 1);
    position.offset += whole.length;
    return whole.toString().split("\n").slice(0, -1);
  };
}
