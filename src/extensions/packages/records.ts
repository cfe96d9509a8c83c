import { join } from "node:path";
import * as z from "zod";
import type { Profile } from "../../config/profile.ts";
import { ANYWHERE, cachedReader, namesIn } from "../../skills/files.ts";
import type { Attempt } from "../problems.ts";

export const RECORD_FILE = "record.json";
export const FILES_FOLDER = "files";

const recordSchema = z.object({
  name: z.string(),
  version: z.string().optional(),
  source: z.string(),
  /** Of its files as they were fetched. */
  digest: z.string(),
  /** The workspace that it is for. Unset: it is the owner's, in every workspace. */
  project: z.string().optional(),
  /** Parts that are switched off: `all`, a kind such as `mcp`, or one item such as `skills/pdf`. */
  off: z.array(z.string()),
});

export type PackageRecord = z.output<typeof recordSchema>;
export type Installed = PackageRecord & { folder: string };

const readRecord = cachedReader((text) => recordSchema.parse(JSON.parse(text)));

/** A project's packages are here too, where the agent cannot change them. */
export function packagesFolder(profile: Profile): string {
  return join(profile.folder, "packages");
}

export function installedPackages(profile: Profile, attempt: Attempt): Installed[] {
  return namesIn(packagesFolder(profile)).flatMap((name) => {
    const folder = join(packagesFolder(profile), name);
    const record = attempt(() => readRecord(join(folder, RECORD_FILE), ANYWHERE));
    return record ? { ...record, folder } : [];
  });
}
