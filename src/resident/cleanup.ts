import { lstat, readdir, rm, rmdir } from "node:fs/promises";
import { join, relative, sep } from "node:path";
import type { Profile } from "../config/profile.ts";
import type { Settings } from "../config/settings.ts";
import type { Store } from "../store/store.ts";
import { LOG_NAME } from "./log-format.ts";

const DAY = 86_400_000;
const LOG_DAYS = 14;
/** Far beyond the platform's last redelivery, which these rows are there to recognise. */
const ROW_DAYS = 30;
/** A copy for the outbox is written a moment before its row. */
const OUTGOING_GRACE_MS = 3_600_000;

interface Found {
  path: string;
  isFolder: boolean;
  size: number;
  modifiedAt: number;
}

/** One pass over Roost's own folders and tables. Returns how much it deleted. */
export async function cleanUp(
  profile: Profile,
  store: Store,
  limits: Settings["cleanup"],
): Promise<{ files: number; rows: number }> {
  const now = Date.now();
  let files = 0;
  const remove = async ({ path }: Found): Promise<void> => {
    await rm(path, { force: true });
    files++;
  };

  // Asked anew for each file, as a message may arrive during the pass. Its turn may use any earlier attachment.
  const isNeeded = ({ path }: Found): boolean =>
    store.inbox.hasUnfinished(relative(profile.attachments, path).split(sep)[0] ?? "");
  const found = await walk(profile.attachments);
  const attachments = found.filter(({ isFolder }) => !isFolder).sort((a, b) => a.modifiedAt - b.modifiedAt);
  let excess = attachments.reduce((sum, { size }) => sum + size, 0) - limits.maxMegabytes * 1e6;
  for (const file of attachments) {
    if (excess <= 0 && file.modifiedAt >= now - limits.retentionDays * DAY) break;
    if (isNeeded(file)) continue;
    await remove(file);
    excess -= file.size;
  }
  for (const folder of found.filter(({ isFolder }) => isFolder)) {
    // Fails, as intended, unless the folder is empty.
    if (!isNeeded(folder)) await rmdir(folder.path).catch(() => undefined);
  }

  const inUse = new Set([...store.outbox.pendingFiles(), join(profile.logs, LOG_NAME)]);
  for (const [folder, keptMs] of [
    [profile.outgoing, OUTGOING_GRACE_MS],
    [profile.logs, LOG_DAYS * DAY],
  ] as const) {
    for (const file of await walk(folder)) {
      if (!file.isFolder && !inUse.has(file.path) && file.modifiedAt < now - keptMs) await remove(file);
    }
  }

  const before = now - ROW_DAYS * DAY;
  return { files, rows: store.inbox.prune(before) + store.outbox.prune(before) + store.history.prune(before) };
}

/** Everything below `folder`, children first. A link counts as a file and is never followed. */
async function walk(folder: string): Promise<Found[]> {
  const names = await readdir(folder).catch(() => []);
  const found = await Promise.all(
    names.map(async (name): Promise<Found[]> => {
      const path = join(folder, name);
      const info = await lstat(path).catch(() => undefined);
      if (!info) return [];
      const self = { path, isFolder: info.isDirectory(), size: info.size, modifiedAt: info.mtimeMs };
      return self.isFolder ? [...(await walk(path)), self] : [self];
    }),
  );
  return found.flat();
}
