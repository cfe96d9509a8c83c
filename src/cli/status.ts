import { findProfile } from "../config/profile.ts";
import type { Status } from "../core/status.ts";
import { ago } from "../core/time.ts";
import { askResident } from "../resident/control.ts";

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
  const { connection, rivals, lastEventAt, owner, queue, outbox, calls, catchUp } = status;
  const rows: [label: string, value: string | false | undefined][] = [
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
  return rows.flatMap(([label, value]) => (value ? [label.padEnd(12) + value] : [])).join("\n");
}
