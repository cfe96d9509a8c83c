/** A message from a person, whichever way it reached Roost. */
export interface Incoming {
  id: string;
  chatId: string;
  chatType: "direct" | "group";
  threadId?: string;
  senderId: string;
  fromBot: boolean;
  sentAt: number;
  /** What the sender wrote. Each picture stands in it as `[picture N]`. */
  text: string;
  pictureKeys: string[];
  mentions: { id: string; name: string }[];
  /** The platform's name for a kind of message that Roost cannot read. */
  unreadableKind?: string;
}

/** Where a message goes. */
export interface Destination {
  /** A chat (`oc_`) or a person (`ou_`). */
  id: string;
  /** Set to answer inside a thread, by replying to one of its messages. */
  thread?: { id: string; replyTo: string };
}

export function replyDestination({ id, chatId, threadId }: Incoming): Destination {
  return threadId ? { id: chatId, thread: { id: threadId, replyTo: id } } : { id: chatId };
}

/** A conversation is a chat, or one thread of it. It has one history, one queue and one attachments folder. */
export function conversationOf({ id, thread }: Destination): string {
  return thread ? `${id}.${thread.id}` : id;
}
