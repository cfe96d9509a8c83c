// Several processes may serve terminals from one database. Each of the terminal's conversations is held by one at most.
import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { dropped, interrupted } from "../../conversation/notices.ts";
import { replyDestination } from "../../core/message.ts";
import { isTerminal } from "../../core/terminal.ts";
import { tryLock } from "../../store/lock.ts";
import type { Core } from "./core.ts";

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
export function dropWaiting({ store, pipeline }: Core, conversation: string): void {
  const rows = store.inbox.queue(conversation, "waiting");
  if (!rows[0]) return;
  store.inbox.finish(rows);
  pipeline.courier.say(replyDestination(rows[0].message), dropped(rows));
}

/** Whoever opens a session next may have come with something else in mind, so nothing starts again by itself. */
function endUnfinished({ store, pipeline }: Core, conversation: string): void {
  const rows = (["running", "waiting", "urgent"] as const)
    .flatMap((state) => store.inbox.inState(state))
    .filter((row) => row.conversation === conversation);
  const [first] = rows;
  if (!first) return;
  store.db.transaction(() => {
    store.inbox.finish(rows);
    pipeline.courier.say(replyDestination(first.message), interrupted(rows));
  });
}
