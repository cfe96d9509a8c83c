import { rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { Profile } from "../config/profile.ts";
import { SetupError } from "../core/errors.ts";
import type { Status } from "../core/status.ts";
import { askResident } from "../resident/control.ts";
import { MANAGERS } from "./managers.ts";
import { failureFile, lastFailure, type Service } from "./record.ts";

const PATIENCE_MS = 45_000;
const POLL_MS = 100;

/** Resolves once the resident is listening, or runs and knows why it is not. */
export async function startService(profile: Profile, service: Service): Promise<Status> {
  const manager = MANAGERS[service.manager];
  rmSync(failureFile(profile), { force: true });
  await manager.start(service);
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    const status = await askResident(profile, "status");
    const isLate = Date.now() > deadline;
    if (status && (isLate || status.connection.state !== "starting")) return status;
    const failure = lastFailure(profile);
    if (failure) throw new SetupError(`The service does not start: ${failure}`);
    if (isLate) throw new SetupError(`Roost did not come up. ${service.manager} says: ${await manager.state(service)}`);
    await sleep(POLL_MS);
  }
}

/** Resolves to the resident that was stopped, once it has gone, whoever started it. */
export async function stopService(profile: Profile, service: Service): Promise<Status | undefined> {
  const running = await askResident(profile, "status").catch(() => undefined);
  await MANAGERS[service.manager].stop(service);
  await askResident(profile, "stop");
  rmSync(failureFile(profile), { force: true });
  return running;
}
