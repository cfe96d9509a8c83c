import { CallError, isPassing } from "../../core/channel.ts";
import type { Incoming, Posted } from "../../core/message.ts";
import { describeSpeaker } from "../../core/quoting.ts";
import type { Words } from "../../core/words.ts";
import { DISCUSSION, FORWARD, notFetched, QUOTE, unreadable } from "./notices.ts";
import { named, persist, type Surroundings } from "./surroundings.ts";

const DISCUSSION_MESSAGES = 50;

/** What was fetched, or else the notice that says why not. */
export interface Fetched<Found> {
  found?: Found;
  notice?: Words;
}

export interface Quote extends Pick<Posted, "text" | "resources" | "unreadableKind"> {
  author: string;
}

/** The message with its true content. One that stays `isIncomplete` is as its event gave it. */
export async function completed(message: Incoming, { reader, signal }: Surroundings): Promise<Fetched<Incoming>> {
  let whole = message;
  if (message.isIncomplete) {
    try {
      const fetched = await persist(() => reader.getMessage(message.id, signal), signal);
      if (fetched.isIncomplete) throw new Error("the platform did not hand out its messages");
      const { text, resources, unreadableKind, senderName = message.senderName } = fetched;
      whole = { ...message, text, resources, unreadableKind, senderName, isIncomplete: false };
    } catch (error) {
      if (message.isSecondHand) return { notice: notFetched(FORWARD, error) };
    }
  }
  return whole.unreadableKind ? { notice: unreadable(whole.unreadableKind) } : { found: whole };
}

/** The messages that the burst quotes, other than its own. */
export function quotesOf(burst: Incoming[], around: Surroundings): Promise<Fetched<Quote>[]> {
  const ids = new Set(around.quoteLength > 0 ? burst.flatMap(({ quotedId }) => quotedId ?? []) : []);
  for (const { id } of burst) ids.delete(id);
  return Promise.all([...ids].map((id) => quote(id, around)));
}

async function quote(id: string, around: Surroundings): Promise<Fetched<Quote>> {
  const { reader, signal } = around;
  // The platform may not return what was streamed into a card.
  const own = around.ownText(id);
  if (own) return { found: { author: "you", text: own, resources: [] } };
  try {
    const message = await persist(() => reader.getMessage(id, signal), signal);
    const author = message.senderId === around.botId ? "you" : describeSpeaker(named(message, around));
    return { found: { ...message, author } };
  } catch (error) {
    return { notice: notFetched(QUOTE, error) };
  }
}

/** What the agent has not yet seen, oldest first. It costs one call. */
export async function discussionBefore(
  last: Incoming,
  burst: Incoming[],
  around: Surroundings,
): Promise<Fetched<Posted[]> & { isRefused?: true }> {
  const { discussion, reader, signal } = around;
  if (!discussion) return {};
  const { since, isKnown } = discussion;
  const listing = {
    chatId: last.chatId,
    threadId: last.threadId,
    since,
    newestFirst: true,
    pageSize: DISCUSSION_MESSAGES,
  };
  const shownAnyway = new Set(burst.flatMap(({ id, quotedId }) => [id, around.quoteLength > 0 && quotedId]));
  try {
    const { messages } = await persist(() => reader.listMessages(listing, signal), signal);
    const unseen = messages
      .filter(({ id, sentAt }) => sentAt >= since && sentAt <= last.sentAt && !shownAnyway.has(id) && !isKnown(id))
      .flatMap((message): Posted[] => {
        const text = around.ownText(message.id);
        if (text) return [{ ...message, text, resources: [], unreadableKind: undefined }];
        return message.senderId === around.botId ? [] : [message];
      });
    return { found: unseen.reverse().map((message) => named(message, around)) };
  } catch (error) {
    const isRefused = error instanceof CallError && !isPassing(error) && error.kind !== "quota";
    // Most apps lack the scope for this, which is for `status` to say and not for every answer.
    return isRefused ? { isRefused } : { notice: notFetched(DISCUSSION, error) };
  }
}
