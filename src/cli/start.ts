import { findProfile } from "../config/profile.ts";
import { SetupError } from "../core/errors.ts";
import { askResident } from "../resident/control.ts";
import { launchResident } from "./launch.ts";

export async function start(): Promise<void> {
  const running = await askResident(findProfile(process.env), "status");
  if (running?.stopping)
    throw new SetupError("Roost is still finishing its work before it stops. Use `roost restart`.");
  if (running) return console.log(`Roost is already running (pid ${running.pid}, ${running.connection.state}).`);

  const { child, trouble } = await launchResident({ detached: true });
  if (child.connected) child.disconnect();
  child.unref();
  if (trouble)
    throw new SetupError(`Roost is running (pid ${child.pid}) and keeps trying, but is not listening: ${trouble}`);
  console.log(`Roost is listening (pid ${child.pid}).`);
}
