import { findProfile, type Profile } from "../config/profile.ts";
import { messageOf } from "../core/errors.ts";
import type { Status } from "../core/status.ts";
import { ago } from "../core/time.ts";
import { askResident } from "../resident/control.ts";
import { installedService, lastFailure } from "../service/record.ts";

/** As with service managers. */
const EXIT_NOT_RUNNING = 3;

type Row = [label: string, value: string | false | undefined];

interface ServiceStatus {
  name: string;
  manager: string;
  state: string;
  failure?: string;
}

export async function status({ json }: { json?: boolean }): Promise<void> {
  const profile = findProfile(process.env);
  const current = await askResident(profile, "status");
  if (!current) process.exitCode = EXIT_NOT_RUNNING;
  const service = await serviceStatus(profile);
  if (json) return console.log(JSON.stringify({ running: false, profile: profile.name, ...current, service }, null, 2));
  const rows: Row[] = [
    ...(current ? rowsOf(current) : []),
    ["Service", service && `${service.name} (${service.manager}): ${service.state}`],
    ["Last end", !current && service?.failure],
  ];
  const lines = rows.flatMap(([label, value]) => (value ? [label.padEnd(12) + value] : []));
  console.log([...(current ? [] : ["Roost is not running."]), ...lines].join("\n"));
}

async function serviceStatus(profile: Profile): Promise<ServiceStatus | undefined> {
  const service = installedService(profile);
  if (!service) return undefined;
  const { MANAGERS } = await import("../service/managers.ts");
  const state = await MANAGERS[service.manager].state(service).catch(messageOf);
  return { name: service.name, manager: service.manager, state, failure: lastFailure(profile) };
}

function rowsOf(status: Status): Row[] {
  const { connection, rivals, lastEventAt, owner, queue, outbox, calls, catchUp } = status;
  return [
    [
      "Roost",
      `${status.stopping ? "stopping" : "running"}, pid ${status.pid}, profile ${status.profile}, started ${ago(status.startedAt, "en")}`,
    ],
    ["Connection", "problem" in connection ? `${connection.state}: ${connection.problem}` : connection.state],
    ["Rivals", rivals > 0 && `${rivals} other connection(s) take a share of this app's events. Stop them`],
    ["Last event", lastEventAt ? ago(lastEventAt, "en") : "none since the start"],
    ["Buttons", status.buttonProblem && `not heard, so type their commands: ${status.buttonProblem}`],
    ["Comments", status.commentProblem && `not heard: ${status.commentProblem}`],
    [
      "Owner",
      owner.id ??
        `unknown, so nobody is answered: ${owner.problem ?? "still looking"}. Set ROOST_OWNER to your open_id.`,
    ],
    ["Agent", status.agent],
    ["Model", status.model],
    ["Workspace", `${status.workspace} (access: ${status.access})`],
    [
      "Queue",
      `${queue.running} running, ${queue.waiting} waiting${queue.held > 0 ? `, ${queue.held} held until the owner is known` : ""}`,
    ],
    ["Outbox", `${outbox.pending} pending`],
    ["Calls", `${calls.calls}${calls.limit ? ` of ${calls.limit}` : ""} in ${calls.month}, through ${status.api}`],
    ["Quota", calls.isExhausted && "used up, says Feishu. Answers wait, and one is tried every hour"],
    ["Catch-up", `${catchUp.due} chats to check. A gap hides first-ever chats, and threads that Roost did not know`],
    ...catchUp.unlistable.map(({ conversation, problem }): [string, string] => [
      "No history",
      `${conversation}, so its gaps are lost: ${problem}`,
    ]),
    ...status.errors.map(({ at, text }): [string, string] => ["Error", `${ago(at, "en")}: ${text}`]),
    ...status.refusals.map(({ at, senderId, reason }): [string, string] => [
      "Refused",
      `${senderId}, ${ago(at, "en")}: ${reason}`,
    ]),
  ];
}
