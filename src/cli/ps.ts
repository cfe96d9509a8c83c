import { findProfile, profilesIn } from "../config/profile.ts";
import { messageOf } from "../core/errors.ts";
import { ago } from "../core/time.ts";
import { askResident } from "../resident/control.ts";
import { table } from "./table.ts";

export async function ps({ json }: { json?: boolean }): Promise<void> {
  const answers = await Promise.all(
    profilesIn(findProfile(process.env).home).map((profile) =>
      askResident(profile, "status").catch((error) => void console.error(`${profile.name}: ${messageOf(error)}`)),
    ),
  );
  const running = answers.filter((status) => status !== undefined);
  if (json) return console.log(JSON.stringify(running, null, 2));
  if (running.length === 0) return console.log("No resident is running.");
  const lines = running.map(({ profile, pid, stopping, connection, agent, model, queue, startedAt }) => [
    ...[profile, String(pid), stopping ? "stopping" : connection.state, (agent === "builtin" && model) || agent],
    ...[`${queue.running} running, ${queue.waiting} waiting`, ago(startedAt, "en")],
  ]);
  console.log(table([["PROFILE", "PID", "STATE", "AGENT", "TURNS", "STARTED"], ...lines]));
}
