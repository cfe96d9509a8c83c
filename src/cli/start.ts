import { findProfile } from "../config/profile.ts";
import { SetupError } from "../core/errors.ts";
import type { Connection } from "../core/status.ts";
import { askResident } from "../resident/control.ts";
import { startService } from "../service/control.ts";
import { installedService } from "../service/record.ts";
import { launchDetached } from "./launch.ts";

export async function start(): Promise<void> {
  const profile = findProfile(process.env);
  const running = await askResident(profile, "status");
  if (running?.stopping)
    throw new SetupError("Roost is still finishing its work before it stops. Use `roost restart`.");
  if (running) return console.log(`Roost is already running (pid ${running.pid}, ${running.connection.state}).`);

  const service = installedService(profile);
  const { pid, connection } = service ? await startService(profile, service) : await launchDetached();
  reportStart(pid, connection);
}

export function reportStart(pid: number | undefined, connection: Connection): void {
  if (connection.state !== "listening") {
    const problem = "problem" in connection ? connection.problem : "it has not connected so far";
    throw new SetupError(`Roost is running (pid ${pid}) and keeps trying, but is not listening: ${problem}`);
  }
  console.log(`Roost is listening (pid ${pid}).`);
}
