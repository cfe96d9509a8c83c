import { rmSync } from "node:fs";
import { writePrivate } from "../config/private-file.ts";
import type { Profile } from "../config/profile.ts";
import { messageOf, SetupError } from "../core/errors.ts";
import type { Status } from "../core/status.ts";
import { askResident } from "../resident/control.ts";
import { startService, stopService } from "./control.ts";
import { MANAGERS } from "./managers.ts";
import { failureFile, installedService, recordFile, type Service } from "./record.ts";

/** Installs and starts the service. If that fails, the service that was there before is put back, or none. */
export async function installService(profile: Profile, service: Service): Promise<Status> {
  const previous = installedService(profile);
  // A manager that has lost the unit refuses to stop it, and installing again is the cure for that.
  const wasRunning = previous && (await stopService(profile, previous).catch(() => undefined));
  try {
    if (previous && previous.manager !== service.manager) await uninstallService(profile, previous);
    await register(profile, service);
    // Only now, so that a resident started by hand runs on if the manager refuses the unit.
    await askResident(profile, "stop");
    return await startService(profile, service);
  } catch (error) {
    await unregister(profile, service);
    if (previous) await register(profile, previous).catch(() => undefined);
    if (wasRunning) await startService(profile, previous).catch(() => undefined);
    throw new SetupError(`${messageOf(error)}\nThe installation was rolled back.`);
  }
}

/** Resolves to what the manager objected to. The files go regardless, so that a broken service can be removed. */
export async function uninstallService(profile: Profile, service: Service): Promise<string[]> {
  const objections = await unregister(profile, service);
  await askResident(profile, "stop");
  return objections;
}

async function register(profile: Profile, service: Service): Promise<void> {
  const manager = MANAGERS[service.manager];
  for (const { path, text, encoding } of manager.files(service))
    writePrivate(path, encoding ? Buffer.from(`\ufeff${text}`, encoding) : text);
  writePrivate(recordFile(profile), `${JSON.stringify(service, null, 2)}\n`);
  await manager.enable(service);
}

async function unregister(profile: Profile, service: Service): Promise<string[]> {
  const manager = MANAGERS[service.manager];
  const objections: string[] = [];
  for (const step of [manager.stop, manager.disable])
    await step(service).catch((error) => objections.push(messageOf(error)));
  const files = [...manager.files(service).map(({ path }) => path), recordFile(profile), failureFile(profile)];
  for (const file of files) rmSync(file, { force: true });
  return objections;
}
