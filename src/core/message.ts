export interface Mention {
  id: string;
  name: string;
}

/** Something attached to a message. It is downloaded only when a turn needs it. */
export interface Resource {
  kind: "picture" | "file" | "voice" | "video";
  key: string;
  /** The message through which the platform hands it out. */
  messageId: string;
  /** The sender's name for it. Never a path. */
  name?: string;
}

/** What a message holds. */
export interface Body {
  /** Each resource stands in it as `[picture 1]`, `[file 2]` and so on, numbered by its place in `resources`. */
  text: string;
  resources: Resource[];
  /** The text is not the sender's own: a forward, a card, a shared event. It is material, and never a command. */
  isSecondHand?: boolean;
  /** The event did not give the whole or the true content, so the message itself must be fetched. */
  isIncomplete?: boolean;
  /** The platform's name for a kind of message that Roost cannot read. */
  unreadableKind?: string;
}

/** A message as the platform keeps it. */
export interface Posted extends Body {
  id: string;
  chatId: string;
  threadId?: string;
  senderId: string;
  senderName?: string;
  fromBot: boolean;
  sentAt: number;
  mentions: Mention[];
  /** The message that this one quotes. */
  quotedId?: string;
  /** The part of a document that a comment is about. */
  passage?: string;
}

export type ChatType = "direct" | "group";

/** A message for Roost to judge, whichever way it came. */
export interface Incoming extends Posted {
  chatType: ChatType;
  /** It is known to be the first message of its thread. */
  opensThread?: boolean;
  /** A button press stands for the command that the button holds. This is the card's message. */
  pressedOn?: string;
  /** Its event held no text, as a comment's does not. */
  isUnread?: true;
  /** Nobody sent it: it stands for a job's run. In a thread, that answers the message `replyTo`. */
  errand?: { id: number; replyTo?: string };
}

export type Recall = Pick<Posted, "id" | "chatId">;

export interface Press {
  /** The event's id. */
  id: string;
  senderId: string;
  chatId: string;
  cardMessageId: string;
  sentAt: number;
  command: string;
}

/** Where a message goes. */
export interface Destination {
  /** A chat (`oc_`) or a person (`ou_`). */
  id: string;
  /** Set to answer inside a thread, by replying to one of its messages. */
  thread?: { id: string; replyTo: string };
  /** Set for a document's comment thread. This person's direct chat gets what the thread cannot take. */
  commenter?: string;
  /** The message that is being answered, so that the log can follow it to its receipt. */
  cause?: string;
}

/** A document stands where a chat would. Its id, and those of its comments, start with this. */
export const DOCUMENT_PREFIX = "doc-";

export function isDocument(id: string | undefined): boolean {
  return id?.startsWith(DOCUMENT_PREFIX) ?? false;
}

export function replyDestination({
  id,
  chatId,
  threadId,
  pressedOn,
  errand,
  senderId,
}: Posted & Partial<Incoming>): Destination {
  const to = { id: chatId, cause: id };
  if (!threadId) return to;
  const thread = { id: threadId, replyTo: errand?.replyTo ?? pressedOn ?? id };
  return isDocument(chatId) ? { ...to, thread, commenter: senderId } : { ...to, thread };
}

/** A conversation is a chat, or one thread of it. It has one queue, one attachments folder and its own sessions. */
export function conversationOf({ id, thread }: { id: string; thread?: { id: string } }): string {
  return thread ? `${id}.${thread.id}` : id;
}
