import { paragraphs } from "../../core/markdown.ts";
import { withoutLeadingMention } from "../../core/mentions.ts";
import type { Incoming } from "../../core/message.ts";
import { replaceMarkers } from "../../core/resources.ts";
import type { Input } from "../../core/run.ts";
import type { Words } from "../../core/words.ts";
import { openAll } from "./attachments.ts";
import { completed, discussionBefore, type Fetched, quotesOf } from "./context.ts";
import { documentAround } from "./document.ts";
import { Draft } from "./draft.ts";
import { leftOut } from "./notices.ts";
import { named, type Surroundings } from "./surroundings.ts";

const MAX_ATTACHMENTS = 20;
const ONLY_A_MENTION = "[The user mentioned you and wrote nothing else]";
const QUOTE_MISSING = "[The user is replying to a message that is not available, and has been told]";

export interface Prepared {
  input: Input;
  notices: Words[];
  /** Only the words that the sender typed. */
  typed: string;
  /** Nothing could be read, so the notices are the whole reply. */
  isEmpty: boolean;
  /** The platform will go on refusing to list this group, as for a missing scope. */
  discussionRefused?: true;
}

/** Turns one person's burst of messages into a prompt. A failure becomes a notice; only the signal makes it reject. */
export async function prepare(messages: Incoming[], around: Surroundings): Promise<Prepared> {
  const readable = messages.filter(({ unreadableKind }) => !unreadableKind);
  const last = readable.at(-1);
  const [wholes, quotes, discussion, document] = await Promise.all([
    Promise.all(messages.map((message) => completed(message, around))),
    quotesOf(readable, around),
    last && discussionBefore(last, messages, around),
    documentAround(last, around),
  ]);
  const burst = allFound(wholes).map((message) => named(addressed(message, around), around));
  const typed = paragraphs(
    ...burst.map((message) => (message.isSecondHand ? "" : replaceMarkers(message, () => "").trim())),
  );

  // The sender's own attachments are numbered first, so they are the last to be left out.
  const draft = new Draft(around);
  const said = paragraphs(...(await Promise.all(burst.map((message) => draft.message(message)))));
  const sentCount = draft.attachments.length;
  const quoted = await Promise.all(quotes.map(({ found }) => (found ? draft.quote(found) : QUOTE_MISSING)));
  const background = last ? draft.discussion(discussion?.found ?? [], last) : "";
  const opened = await openAll(draft.attachments.slice(0, MAX_ATTACHMENTS), typed, around);
  const surplus = draft.attachments.slice(MAX_ATTACHMENTS);
  around.signal.throwIfAborted();

  const notices = [
    ...[...wholes, ...quotes, discussion, document].flatMap((fetched) => fetched?.notice ?? []),
    ...opened.flatMap(({ notices }) => notices ?? []),
    ...(surplus.length > 0 ? [leftOut(MAX_ATTACHMENTS, surplus)] : []),
  ];
  const text = paragraphs(
    document.found,
    background,
    ...quoted,
    ...opened.map(({ note }) => note),
    surplus.length > 0 ? `[Attachments after number ${MAX_ATTACHMENTS} were left out; the user has been told]` : "",
    burst[0] ? draft.speaker(burst[0]) : "",
    burst[0] ? said || ONLY_A_MENTION : "",
  );
  const isOnlyMention = burst.length === messages.length && !said && quotes.every(({ found }) => found);
  const hasContent =
    typed !== "" ||
    burst.some(({ isSecondHand }) => isSecondHand) ||
    opened.slice(0, sentCount).some(({ isLost }) => !isLost);
  return {
    input: { text, pictures: opened.flatMap(({ picture }) => picture ?? []) },
    notices: [...new Map(notices.map((notice) => [notice.en, notice])).values()],
    typed,
    isEmpty: notices.length > 0 && !hasContent && !isOnlyMention,
    ...(discussion?.isRefused && { discussionRefused: true }),
  };
}

function addressed(message: Incoming, { botId }: Surroundings): Incoming {
  return { ...message, text: withoutLeadingMention(message.text, message.mentions, botId) };
}

function allFound<Found>(fetched: Fetched<Found>[]): Found[] {
  return fetched.flatMap(({ found }) => found ?? []);
}
