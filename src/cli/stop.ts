import { findProfile } from "../config/profile.ts";
import { askResident } from "../resident/control.ts";

export async function stop(): Promise<void> {
  const stopped = await askResident(findProfile(process.env), "stop");
  console.log(stopped ? `Roost has stopped (pid ${stopped.pid}).` : "Roost is not running.");
}
