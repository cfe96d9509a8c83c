import { findProfile } from "../config/profile.ts";
import { askResident } from "../resident/control.ts";
import type { Status } from "../resident/status.ts";

/** As with service managers. */
const EXIT_NOT_RUNNING = 3;

export async function status({ json }: { json?: boolean }): Promise<void> {
  const profile = findProfile(process.env);
  const current = await askResident(profile, "status");
  if (!current) process.exitCode = EXIT_NOT_RUNNING;
  if (json) console.log(JSON.stringify(current ?? { running: false, profile: profile.name }, null, 2));
  else console.log(current ? describe(current) : "Roost is not running.");
}

function describe(status: Status): string {
  const { connection, lastEventAt, owner, queue, outbox } = status;
  const rows: [string, string][] = [
    [
      "Roost",
      `${status.stopping ? "stopping" : "running"}, pid ${status.pid}, profile ${status.profile}, started ${ago(status.startedAt)}`,
    ],
    ["Connection", "problem" in connection ? `${connection.state}: ${connection.problem}` : connection.state],
    ["Last event", lastEventAt ? ago(lastEventAt) : "none since the start"],
    [
      "Owner",
      owner.id ??
        `unknown, so nobody is answered: ${owner.problem ?? "still looking"}. Set ROOST_OWNER to your open_id.`,
    ],
    ["Model", status.model],
    ["Workspace", `${status.workspace} (access: ${status.access})`],
    [
      "Queue",
      `${queue.running} running, ${queue.waiting} waiting${queue.held > 0 ? `, ${queue.held} held until the owner is known` : ""}`,
    ],
    ["Outbox", `${outbox.pending} pending`],
    ...status.refusals.map(({ at, senderId, reason }): [string, string] => [
      "Refused",
      `${senderId}, ${ago(at)}: ${reason}`,
    ]),
  ];
  return rows.map(([label, value]) => label.padEnd(12) + value).join("\n");
}

function ago(time: number): string {
  const seconds = Math.round((Date.now() - time) / 1000);
  const units = [
    ["day", 86_400],
    ["hour", 3600],
    ["minute", 60],
  ] as const;
  const [unit, size] = units.find(([, length]) => seconds >= 2 * length) ?? ["second", 1];
  return new Intl.RelativeTimeFormat("en").format(-Math.floor(seconds / size), unit);
}
