import { lstat, readdir, rm, rmdir } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, relative, sep } from "node:path";
import type { Profile } from "../config/profile.ts";
import type { Settings } from "../config/settings.ts";
import { DAY, HOUR } from "../core/time.ts";
import { TRANSFER_PREFIX } from "../lark/cli/carrier.ts";
import { SCRATCH_PREFIX } from "../processes/scratch.ts";
import { ROWS_KEPT_MS, type Store } from "../store/store.ts";
import { LOG_NAME } from "./log-format.ts";

const LOG_DAYS = 14;
const QUIET_THREAD_DAYS = 7;
/** A copy for the outbox is written a moment before its row, and no transfer takes this long. */
const IN_USE_MS = HOUR;
/** A background command may use its folder for a day. */
const SCRATCH_IN_USE_MS = 2 * DAY;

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
  const attachments = await pruneAttachments(profile.attachments, store, limits);
  const copies = await removeOlder(profile.outgoing, now - IN_USE_MS, store.outbox.pendingFiles());
  const logs = await removeOlder(profile.logs, now - LOG_DAYS * DAY, [join(profile.logs, LOG_NAME)]);
  await removeAbandoned(TRANSFER_PREFIX, now - IN_USE_MS);
  await removeAbandoned(SCRATCH_PREFIX, now - SCRATCH_IN_USE_MS);
  return { files: attachments + copies + logs, rows: pruneRows(store, now) };
}

/** The oldest go first, until the rest are young enough and fit. */
async function pruneAttachments(root: string, { inbox }: Store, limits: Settings["cleanup"]): Promise<number> {
  // Asked anew for each file, as a message may arrive during the pass. Its turn may use any earlier attachment.
  const isNeeded = ({ path }: Found): boolean => inbox.hasUnfinished(relative(root, path).split(sep)[0] ?? "");
  const keptSince = Date.now() - limits.retentionDays * DAY;
  const found = await walk(root);
  const files = found.filter(({ isFolder }) => !isFolder).sort((a, b) => a.modifiedAt - b.modifiedAt);
  let excess = files.reduce((sum, { size }) => sum + size, 0) - limits.maxMegabytes * 1e6;
  let removed = 0;
  for (const file of files) {
    if (excess <= 0 && file.modifiedAt >= keptSince) break;
    if (isNeeded(file)) continue;
    await rm(file.path, { force: true });
    excess -= file.size;
    removed++;
  }
  for (const folder of found.filter(({ isFolder }) => isFolder)) {
    // Fails, as intended, unless the folder is empty.
    if (!isNeeded(folder)) await rmdir(folder.path).catch(() => undefined);
  }
  return removed;
}

async function removeOlder(folder: string, before: number, inUse: string[]): Promise<number> {
  const spared = new Set(inUse);
  const found = await walk(folder);
  const old = found.filter(({ path, isFolder, modifiedAt }) => !isFolder && !spared.has(path) && modifiedAt < before);
  for (const { path } of old) await rm(path, { force: true });
  return old.length;
}

function pruneRows({ inbox, outbox, passed, history, jobRuns, jobs, cursors }: Store, now: number): number {
  const finished = [inbox, outbox, passed, history, jobRuns].map((table) => table.prune(now - ROWS_KEPT_MS));
  const others = jobs.prune() + cursors.pruneThreads(now - QUIET_THREAD_DAYS * DAY);
  return finished.reduce((sum, rows) => sum + rows, others);
}

async function removeAbandoned(prefix: string, before: number): Promise<void> {
  for (const name of await readdir(tmpdir())) {
    const path = join(tmpdir(), name);
    const info = name.startsWith(prefix) ? await lstat(path).catch(() => undefined) : undefined;
    const isOurs = info?.uid === (process.getuid?.() ?? 0);
    // A command may have left something that cannot be removed, which must not end the pass.
    if (info && isOurs && info.mtimeMs < before) await rm(path, { recursive: true }).catch(() => undefined);
  }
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
