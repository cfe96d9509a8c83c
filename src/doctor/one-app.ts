import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { readConfig } from "../config/load.ts";
import { writePrivate } from "../config/private-file.ts";
import { type Profile, profilesIn } from "../config/profile.ts";
import { valueAt } from "../config/setting-tree.ts";
import { SetupError } from "../core/errors.ts";
import { tryLock } from "../store/lock.ts";

/** A value in a profile's file. One profile's broken file must not stop a command about another. */
export function configuredValue(profile: Profile, key: string): string | undefined {
  try {
    return valueAt(readConfig(profile.config), key.split("."))?.toString();
  } catch {
    return undefined;
  }
}

/** The other profile that is set up for this app, if there is one. */
export function otherProfileOn(appId: string, { home, name }: Profile): Profile | undefined {
  return profilesIn(home).find((other) => other.name !== name && configuredValue(other, "app.id") === appId);
}

export function refuseSharedApp(appId: string, profile: Profile): void {
  const other = otherProfileOn(appId, profile);
  if (other) throw shared(appId, other.name);
}

/** Holds the app for this process, however the app was named, and returns the release. */
export function claimApp(appId: string, { home, name }: Profile): () => void {
  mkdirSync(join(home, "apps"), { recursive: true, mode: 0o700 });
  const stem = join(home, "apps", encodeURIComponent(appId));
  const release = tryLock(`${stem}.lock`);
  const holder = `${stem}.holder`;
  if (!release) throw shared(appId, existsSync(holder) ? readFileSync(holder, "utf8") : "that is starting");
  writePrivate(holder, name);
  return release;
}

function shared(appId: string, other: string): SetupError {
  return new SetupError(
    `The app ${appId} belongs to the profile "${other}". Feishu would split its messages between the two, so give each profile an app of its own.`,
  );
}
