import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Profile } from "../config/profile.ts";
import { SetupError } from "../core/errors.ts";
import { parseJson } from "../core/text.ts";

export type ManagerName = "systemd" | "launchd" | "schtasks";

/** A profile's service: all that its unit is made from. */
export interface Service {
  manager: ManagerName;
  name: string;
  /** Roost's entry point. Node is looked up on PATH at each start, so that an upgrade does not strand the unit. */
  script: string;
  env: Record<string, string>;
  /** The profile's folder, and the user's home. */
  folder: string;
  userHome: string;
  /** How long the manager must let a stopping resident drain. */
  stopSeconds: number;
}

export function recordFile({ folder }: Profile): string {
  return join(folder, "service.json");
}

/** Read without a schema, as Roost alone writes it and `roost status` must start quickly. */
export function installedService(profile: Profile): Service | undefined {
  const file = recordFile(profile);
  if (!existsSync(file)) return undefined;
  const service = parseJson(readFileSync(file, "utf8")) as Service | undefined;
  if (!service?.manager) throw new SetupError(`${file} is damaged. Delete it, and run \`roost service install\`.`);
  return service;
}

/** Where a resident that nobody is watching leaves the reason why it ended. */
export function failureFile({ folder }: Profile): string {
  return join(folder, "service-failure.txt");
}

export function lastFailure(profile: Profile): string | undefined {
  return existsSync(failureFile(profile)) ? readFileSync(failureFile(profile), "utf8") : undefined;
}
