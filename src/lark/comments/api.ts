import * as z from "zod";
import { CallError } from "../../core/channel.ts";
import type { Posted } from "../../core/message.ts";
import { SECOND } from "../../core/time.ts";
import { listOf, optionalId, optionalText } from "../inbound/shapes.ts";
import type { LarkCall } from "../request.ts";
import { chatIdOf, type DocumentAddress, messageIdOf, type ReplyAddress, type ThreadAddress } from "./address.ts";
import { escapeComment, unescapeComment } from "./text.ts";

const MAX_PAGES = 20;

const element = z.object({
  text_run: z.object({ text: optionalText }).nullish(),
  docs_link: z.object({ url: optionalText }).nullish(),
  person: z.object({ user_id: optionalText }).nullish(),
});
const reply = z.object({
  reply_id: z.string(),
  user_id: optionalText,
  create_time: z.coerce.number(),
  content: z.object({ elements: listOf(element) }),
  extra: z.object({ image_list: listOf(z.string()) }).nullish(),
});
const comment = z.object({
  comment_id: z.string(),
  is_whole: z.boolean().catch(false),
  quote: optionalText,
  has_more: z.boolean().catch(false),
  reply_list: z.object({ replies: listOf(reply) }).catch({ replies: [] }),
});
const page = z.object({ items: z.unknown().optional(), has_more: z.boolean().catch(false), page_token: optionalText });
const added = z.object({ reply_id: optionalId });

export interface Thread {
  /** It is about the whole document, and takes no replies. */
  isWhole: boolean;
  passage: string;
  /** Oldest first. Their times are whole seconds. */
  replies: Posted[];
}

/** The platform's calls on comments. They reject with a `CallError`. */
export class CommentApi {
  constructor(private readonly call: LarkCall) {}

  /** The batch call is the only one that reads both kinds of comment. */
  async thread(address: ThreadAddress, signal: AbortSignal): Promise<Thread> {
    const { commentId } = address;
    const answer = await this.#post(address, "/batch_query", { comment_ids: [commentId] }, signal);
    const found = listOf(comment)
      .parse(readPage(answer).items)
      .find(({ comment_id }) => comment_id === commentId);
    if (!found) throw new CallError("parent-gone", "the comment was deleted, or is not there");
    const replies = found.has_more
      ? await this.#list(address, `/${commentId}/replies`, reply, {}, signal)
      : found.reply_list.replies;
    return {
      isWhole: found.is_whole,
      passage: unescapeComment(found.quote),
      replies: replies.map((each) => toPosted(address, each)),
    };
  }

  /** What opens each comment on the whole document. */
  async wholeComments(address: DocumentAddress, signal: AbortSignal): Promise<Posted[]> {
    const comments = await this.#list(address, "", comment, { is_whole: "true" }, signal);
    return comments.flatMap((found) => openerOf(address, found) ?? []);
  }

  /** Resolves to the new message's id. */
  async reply(address: ThreadAddress, text: string, signal: AbortSignal): Promise<string> {
    const content = { elements: [textRun(text)] };
    const answer = await this.#post(address, `/${address.commentId}/replies`, { content }, signal);
    return messageIdOf({ ...address, replyId: receipt(added.safeParse(answer).data?.reply_id) });
  }

  /** A new comment on the whole document. The mention is what tells its reader of it. */
  async commentOnWhole(address: DocumentAddress, to: string, text: string, signal: AbortSignal): Promise<string> {
    const content = { elements: [{ type: "person", person: { user_id: to } }, textRun(` ${text}`)] };
    const answer = await this.#post(address, "", { reply_list: { replies: [{ content }] } }, signal);
    const { data } = comment.safeParse(answer);
    return receipt(data && openerOf(address, data)?.id);
  }

  async react({ type, token, replyId }: ReplyAddress, emoji: string, signal: AbortSignal): Promise<void> {
    const path = `/drive/v2/files/${token}/comments/reaction`;
    const body = { action: "add", reply_id: replyId, reaction_type: emoji };
    if (replyId) await this.call({ op: "api", method: "POST", path, query: { file_type: type }, body }, signal);
  }

  /** Nothing for a sheet, a file or any other kind whose text one call does not give. */
  async documentText({ type, token }: DocumentAddress, signal: AbortSignal): Promise<string | undefined> {
    if (type !== "docx") return undefined;
    const answer = await this.call(
      { op: "api", method: "GET", path: `/docx/v1/documents/${token}/raw_content` },
      signal,
    );
    return z.object({ content: optionalText }).safeParse(answer).data?.content;
  }

  #post(address: DocumentAddress, below: string, body: object, signal: AbortSignal): Promise<unknown> {
    return this.call({ op: "api", method: "POST", ...located(address, below), body }, signal);
  }

  async #list<Item>(
    address: DocumentAddress,
    below: string,
    item: z.ZodType<Item>,
    filter: Record<string, string>,
    signal: AbortSignal,
  ): Promise<Item[]> {
    const found: Item[] = [];
    let next = "";
    for (let pages = 0; pages < MAX_PAGES; pages++) {
      const query = { ...filter, page_size: "100", ...(next && { page_token: next }) };
      const answer = readPage(await this.call({ op: "api", method: "GET", ...located(address, below, query) }, signal));
      found.push(...listOf(item).parse(answer.items));
      next = answer.page_token;
      if (!answer.has_more) return found;
    }
    // A part would pass for the whole, and a reply that is there would be posted again.
    throw new CallError("unreachable", `there are more than ${MAX_PAGES} pages of comments`);
  }
}

function located(
  { type, token }: DocumentAddress,
  below: string,
  query: Record<string, string> = {},
): { path: string; query: Record<string, string> } {
  return {
    path: `/drive/v1/files/${token}/comments${below}`,
    query: { file_type: type, user_id_type: "open_id", ...query },
  };
}

function readPage(answer: unknown): z.infer<typeof page> {
  const { data } = page.safeParse(answer);
  if (!data) throw new CallError("transient", "the platform's answer held no comments");
  return data;
}

function receipt(id: string | undefined): string {
  if (!id) throw new CallError("transient", "the platform returned no id for the comment");
  return id;
}

function textRun(text: string): object {
  return { type: "text_run", text_run: { text: escapeComment(text) } };
}

function openerOf(address: DocumentAddress, found: z.infer<typeof comment>): Posted | undefined {
  const [opener] = found.reply_list.replies;
  return opener && toPosted({ ...address, commentId: found.comment_id }, opener);
}

/** A comment names people by their ids alone. */
function toPosted(address: ThreadAddress, found: z.infer<typeof reply>): Posted {
  const { elements } = found.content;
  const pieces = elements.map(({ text_run, docs_link, person }) =>
    person ? `@${person.user_id}` : (docs_link?.url ?? unescapeComment(text_run?.text ?? "")),
  );
  const pictures = found.extra?.image_list.map(() => " [a picture that cannot be fetched]") ?? [];
  return {
    id: messageIdOf({ ...address, replyId: found.reply_id }),
    chatId: chatIdOf(address),
    threadId: address.commentId,
    senderId: found.user_id,
    fromBot: false,
    sentAt: found.create_time * SECOND,
    mentions: elements.flatMap(({ person }) => (person ? [{ id: person.user_id, name: person.user_id }] : [])),
    text: [...pieces, ...pictures].join(""),
    resources: [],
  };
}
