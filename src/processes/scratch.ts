import { mkdtemp, realpath } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Cleanup removes the folders of this name that a killed resident leaves in the temporary folder. */
export const SCRATCH_PREFIX = "roost-scratch-";

/** The real path of a new private folder for a child to work in. */
export async function makeScratchFolder(): Promise<string> {
  return realpath(await mkdtemp(join(tmpdir(), SCRATCH_PREFIX)));
}
