import { maskData } from "../core/secrets.ts";
import type { Status } from "../core/status.ts";
import type { Core } from "./core.ts";

export function statusOf(
  { setup, store, settings, link, pipeline }: Core,
  { startedAt, stopping, errors }: Pick<Status, "startedAt" | "stopping" | "errors">,
): Status {
  const { profile, models, folders, credentials, mask } = setup;
  const { inbox, outbox, passed, cursors } = store;
  const { source, identity, vigil, meter } = link;
  const status: Status = {
    running: true,
    profile: profile.name,
    pid: process.pid,
    startedAt,
    stopping,
    connection: source.connection,
    rivals: vigil.rivals,
    lastEventAt: source.lastEventAt,
    hearsButtons: source.hearsPresses,
    buttonProblem: source.pressProblem,
    commentProblem: source.commentProblem,
    owner: { id: identity.known.ownerId, problem: identity.problems.ownerId },
    agent: settings.configured.agent,
    model: models.chat?.name,
    access: settings.in().access,
    workspace: folders.workspace,
    api: credentials ? "https" : "lark-cli",
    calls: meter.count,
    queue: {
      held: inbox.count("held"),
      waiting: inbox.count("waiting") + inbox.count("urgent"),
      running: inbox.count("running"),
    },
    outbox: { pending: outbox.countPending() },
    catchUp: {
      due: pipeline.catchUp.dueCount,
      unlistable: cursors.unlistable().map(({ conversation, problem }) => ({ conversation, problem })),
    },
    errors,
    refusals: passed.recentRefusals(),
  };
  return maskData(status, mask);
}
