import { findProfile } from "../config/profile.ts";
import { askResident } from "../resident/control.ts";
import { stopService } from "../service/control.ts";
import { installedService } from "../service/record.ts";

export async function stop(): Promise<void> {
  const profile = findProfile(process.env);
  const service = installedService(profile);
  const stopped = await (service ? stopService(profile, service) : askResident(profile, "stop"));
  console.log(stopped ? `Roost has stopped (pid ${stopped.pid}).` : "Roost is not running.");
  if (stopped && service) console.log("Its service starts it again at the next login.");
}
