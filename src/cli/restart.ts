import { findProfile } from "../config/profile.ts";
import { restoreVariables } from "../config/secret-store.ts";
import { askResident } from "../resident/control.ts";
import { checkSetup } from "../resident/setup.ts";
import { stopService } from "../service/control.ts";
import { environmentOf } from "../service/plan.ts";
import { installedService } from "../service/record.ts";
import { start } from "./start.ts";

export async function restart(): Promise<void> {
  const profile = findProfile(process.env);
  const service = installedService(profile);
  // A bad setting must not take down a resident that works.
  const env = service ? environmentOf(service, process.env) : { ...process.env };
  restoreVariables(profile.folder, env);
  await checkSetup(env);
  const stopped = await (service ? stopService(profile, service) : askResident(profile, "stop"));
  if (stopped) console.log(`Roost has stopped (pid ${stopped.pid}).`);
  await start();
}
