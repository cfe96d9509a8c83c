import { backoffMs } from "../../core/backoff.ts";
import { CallError, isPassing, type Reader } from "../../core/channel.ts";
import { messageOf } from "../../core/errors.ts";
import type { Log } from "../../core/log.ts";
import type { Incoming, Posted } from "../../core/message.ts";
import { HOUR, pause, SECOND } from "../../core/time.ts";
import type { Words } from "../../core/words.ts";
import type { Store } from "../../store/store.ts";
import type { Courier } from "../delivery/courier.ts";
import type { Dispatcher } from "../dispatcher.ts";
import { Lanes } from "../lanes.ts";
import type { Door } from "./door.ts";

const RETRY = { firstMs: 250, maxMs: 30 * SECOND };
/** A comment may not be there to read as soon as its event is. */
const ATTEMPTS_IF_MISSING = 4;

export interface UnreadOptions {
  store: Store;
  reader: Reader;
  door: Door;
  dispatcher: Dispatcher;
  courier: Courier;
  log: Log;
  signal: AbortSignal;
  onError(error: unknown): void;
}

/** A comment's event holds no text. The door holds it until its text has been fetched here, and then decides anew. */
export function readHeldComments(options: UnreadOptions): void {
  const lanes = new Lanes((conversation) => readNext(conversation, options), options.onError);
  options.door.on("unread", ({ conversation }) => lanes.wake(conversation));
}

async function readNext(conversation: string, options: UnreadOptions): Promise<boolean> {
  const { store, door, dispatcher, courier, log, signal } = options;
  const message = signal.aborted ? undefined : store.inbox.queue(conversation, "held", 1)[0]?.message;
  if (!message) return false;
  const fetched = await fetchPatiently(message, options);
  if (signal.aborted) return false;
  store.db.transaction(() => {
    store.inbox.removeMessage(message.id);
    if ("text" in fetched) return door.admit([withText(message, fetched)]);
    log.warn({ message: message.id, error: fetched.problem }, "cannot read a comment");
    store.passed.add(message, "the comment cannot be read");
    // What cannot be read cannot be replied to either.
    courier.say({ id: message.senderId }, unreadable(fetched.problem));
  });
  // Later messages wait behind a held one, whatever becomes of it.
  dispatcher.wake(conversation);
  return true;
}

async function fetchPatiently(
  { id }: Incoming,
  { reader, signal }: UnreadOptions,
): Promise<Posted | { problem: string }> {
  for (let failures = 1; ; failures++) {
    try {
      return await reader.getMessage(id, signal);
    } catch (error) {
      const kind = error instanceof CallError && error.kind;
      const mayPass =
        isPassing(error) || kind === "quota" || (kind === "parent-gone" && failures < ATTEMPTS_IF_MISSING);
      if (!mayPass || signal.aborted) return { problem: messageOf(error) };
      await pause(kind === "quota" ? HOUR : backoffMs(failures, RETRY, Math.random()), signal);
    }
  }
}

/** The comment's own time is in whole seconds, and the event's may be that of a late delivery. */
function withText(event: Incoming, { text, mentions, passage, sentAt }: Posted): Incoming {
  return {
    ...event,
    text,
    passage,
    mentions: [...mentions, ...event.mentions.filter(({ id }) => !mentions.some((known) => known.id === id))],
    sentAt: Math.min(event.sentAt, sentAt + SECOND - 1),
    isUnread: undefined,
  };
}

function unreadable(problem: string): Words {
  return {
    en: `⚠️ I was told of your comment in a document, but cannot read it: ${problem}. If it is still there, check that I may comment on that document, and mention me again.`,
    zh: `⚠️ 我收到了你在文档里评论的通知，但读不到内容：${problem}。如果评论还在，请确认我有该文档的评论权限，然后再 @ 我一次。`,
  };
}
