import { CallError, type Channel, type TextPart } from "../../core/channel.ts";
import { paragraphs } from "../../core/markdown.ts";
import { type Destination, isDocument, type Posted } from "../../core/message.ts";
import { oneLine } from "../../core/text.ts";
import { SECOND } from "../../core/time.ts";
import type { LarkCall } from "../request.ts";
import { addressOf } from "./address.ts";
import type { CommentApi } from "./api.ts";
import { splitComment } from "./text.ts";

/** For a comment on the whole document, but also for a resolved one. */
const TAKES_NO_REPLY = 1069302;

/** Lets documents stand where chats do. A comment holds no file, so those go to the commenter's direct chat. */
export function withComments(chats: Channel, call: LarkCall): Channel {
  const api = async (): Promise<CommentApi> => new (await import("./api.ts")).CommentApi(call);
  return {
    ...chats,
    split: (markdown, chatId): Iterable<string> =>
      isDocument(chatId) ? splitComment(markdown) : chats.split(markdown),
    readDocument: async (chatId, signal): Promise<string | undefined> =>
      (await api()).documentText(addressOf(chatId), signal),

    async getMessage(id, signal): Promise<Posted> {
      if (!isDocument(id)) return chats.getMessage(id, signal);
      const address = addressOf(id);
      const { passage, replies } = await (await api()).thread(address, signal);
      const found = address.replyId ? replies.find((reply) => reply.id === id) : replies[0];
      if (!found) throw new CallError("parent-gone", "the comment was deleted, or is not there");
      return { ...found, passage };
    },

    async listMessages(listing, signal): Promise<{ messages: Posted[]; next?: string }> {
      const { chatId, threadId, since = 0, newestFirst, pageSize, page } = listing;
      if (!isDocument(chatId)) return chats.listMessages(listing, signal);
      const { replies } = await (await api()).thread(addressOf(chatId, threadId), signal);
      // A reply in the same second as `since` may well have come after it.
      const timed = replies.map((reply) =>
        reply.sentAt > since - SECOND ? { ...reply, sentAt: Math.max(since, reply.sentAt) } : reply,
      );
      return pageAfter(page, newestFirst ? timed.toReversed() : timed, pageSize);
    },

    async send(to, part, key, signal): Promise<string> {
      if (!to.commenter) return chats.send(to, part, key, signal);
      if (part.kind !== "text") return chats.send({ id: to.commenter }, part, key, signal);
      return post(await api(), to, textOf(part), signal);
    },

    async findSent(to, part, key, since, signal): Promise<string | undefined> {
      if (!to.commenter) return chats.findSent(to, part, key, since, signal);
      return part.kind === "text" ? findPosted(await api(), to, textOf(part), since, signal) : undefined;
    },

    async react(messageId, emoji, signal): Promise<void> {
      if (!isDocument(messageId)) return chats.react(messageId, emoji, signal);
      return (await api()).react(addressOf(messageId), emoji, signal);
    },
  };
}

/** A page is named by the reply before it, so that replies added meanwhile do not shift it. */
function pageAfter(lastId: string | undefined, all: Posted[], size: number): { messages: Posted[]; next?: string } {
  const rest = all.slice(all.findIndex(({ id }) => id === lastId) + 1);
  return { messages: rest.slice(0, size), next: rest.length > size ? rest[size - 1]?.id : undefined };
}

async function post(api: CommentApi, to: Destination, text: string, signal: AbortSignal): Promise<string> {
  const address = addressOf(to.id, to.thread?.id);
  try {
    return await api.reply(address, text, signal);
  } catch (error) {
    if (!(error instanceof CallError) || error.details.code !== TAKES_NO_REPLY) throw error;
    if (!(await api.thread(address, signal)).isWhole) throw error;
    return api.commentOnWhole(address, to.commenter ?? "", text, signal);
  }
}

/** The latest comment with this text that is not the commenter's own. */
async function findPosted(
  api: CommentApi,
  { id, thread, commenter }: Destination,
  text: string,
  since: number,
  signal: AbortSignal,
): Promise<string | undefined> {
  const address = addressOf(id, thread?.id);
  const { isWhole, replies } = await api.thread(address, signal);
  const candidates = isWhole ? await api.wholeComments(address, signal) : replies;
  const wanted = comparable(isWhole ? `@${commenter} ${text}` : text);
  return candidates
    .filter(({ senderId, sentAt, text }) => senderId !== commenter && sentAt >= since && comparable(text) === wanted)
    .sort((a, b) => a.sentAt - b.sentAt)
    .at(-1)?.id;
}

/** The same in every form, so that an attempt is recognised whichever form it had. */
function textOf({ view }: TextPart): string {
  return paragraphs(view.title && oneLine(view.title), view.markdown);
}

/** The platform may change spacing, and may or may not give entities back as it got them. */
function comparable(text: string): string {
  return text.replace(/&(?:amp;)*(?:lt;|gt;)?|[<>\s]/g, "");
}
