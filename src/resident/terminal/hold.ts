// Several processes may serve terminals from one database. Each of the terminal's conversations is held by one at most.
import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Speech } from "../../conversation/delivery/composer.ts";
import { dropped, interrupted } from "../../conversation/notices.ts";
import { replyDestination } from "../../core/message.ts";
import { isTerminal } from "../../core/terminal.ts";
import type { Accepted } from "../../store/inbox.ts";
import { tryLock } from "../../store/lock.ts";
import type { Core } from "../core.ts";

/** Returns the release, or nothing if another terminal holds the conversation. */
export function hold(core: Core, conversation: string): (() => void) | undefined {
  const folder = join(core.setup.profile.folder, "terminals");
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const unlock = tryLock(join(folder, conversation));
  if (!unlock) return undefined;
  endUnfinished(core, conversation);
  return () => {
    rmSync(join(folder, conversation), { force: true });
    unlock();
  };
}

/** Ends what killed terminals have left in the inbox. */
export function settleAbandoned(core: Core): void {
  for (const conversation of core.store.inbox.unfinishedConversations().filter(isTerminal))
    hold(core, conversation)?.();
}

/** The messages behind the running turn would otherwise run with nobody there. */
export function dropWaiting(core: Core, conversation: string): void {
  conclude(core, core.store.inbox.queue(conversation, "waiting"), dropped);
}

/** Whoever opens a session next may have come with something else in mind, so nothing starts again by itself. */
function endUnfinished(core: Core, conversation: string): void {
  const states = ["running", "waiting", "urgent"] as const;
  const rows = states.flatMap((state) => core.store.inbox.queue(conversation, state));
  conclude(core, rows, interrupted);
}

function conclude({ store, pipeline }: Core, rows: Accepted[], notice: (rows: Accepted[]) => Speech): void {
  const [first] = rows;
  if (!first) return;
  store.db.transaction(() => {
    store.inbox.finish(rows);
    pipeline.courier.say(replyDestination(first.message), notice(rows));
  });
}
