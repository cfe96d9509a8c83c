import * as z from "zod";
import type { Comment, CommentElement, CommentReply, Comments } from "../comments.ts";
import { BOT_ID } from "../ids.ts";
import { type ApiReply, type ApiRequest, PlatformError, parseJson, parseQuery, type Route, success } from "./route.ts";

const READ = "docs:document.comment:read";
const CREATE = "docs:document.comment:create";
const MAX_LENGTH = 10_000;
/** How many replies come with their comment is not documented, so it is few. */
const REPLIES_INLINE = 3;

const element = z.discriminatedUnion("type", [
  z.strictObject({ type: z.literal("text_run"), text_run: z.object({ text: z.string().min(1) }) }),
  z.strictObject({ type: z.literal("docs_link"), docs_link: z.object({ url: z.string() }) }),
  z.strictObject({ type: z.literal("person"), person: z.object({ user_id: z.string().startsWith("ou_") }) }),
]);
const written = z.strictObject({ content: z.object({ elements: z.array(element).min(1).max(100) }) });
const opened = z.object({ reply_list: z.object({ replies: z.tuple([written]) }) });
const reaction = z.object({ action: z.literal("add"), reply_id: z.string(), reaction_type: z.string() });
const paging = z.object({
  page_size: z.coerce.number().min(1).max(100).default(50),
  page_token: z.coerce.number().default(0),
});
const typed = z.object({ file_type: z.enum(["docx", "doc", "sheet", "file"]) });

/** `documents` holds each document's text by its token. */
export function commentRoutes(comments: Comments, documents: Map<string, string>): Route[] {
  const permit = (token: string): void => {
    if (!documents.has(token)) throw new PlatformError(1069304, "docs had been deleted");
    if (comments.closed.has(token)) throw new PlatformError(1069303, "forbidden", 403);
  };
  const inFile = ({ params: [token = ""], query }: ApiRequest): Comment[] => {
    const { file_type } = parseQuery(typed, query);
    permit(token);
    return comments.all.filter((comment) => comment.token === token && comment.fileType === file_type);
  };
  const threadOf = (request: ApiRequest): Comment => found(inFile(request).find(({ id }) => id === request.params[1]));

  return [
    route("comment-read", "POST", "v1/files/(\\w+)/comments/batch_query", READ, (request) => {
      const { comment_ids } = parseJson(z.object({ comment_ids: z.array(z.string()).min(1) }), request.body);
      const items = inFile(request).filter(({ id }) => comment_ids.includes(id));
      return success({ items: items.map(commentShape) });
    }),
    route("comment-list", "GET", "v1/files/(\\w+)/comments", READ, (request) => {
      const items = inFile(request).filter(({ quote }) => request.query.get("is_whole") !== "true" || !quote);
      return pageOf(items.map(commentShape), request);
    }),
    route("comment-replies", "GET", "v1/files/(\\w+)/comments/(\\d+)/replies", READ, (request) =>
      pageOf(threadOf(request).replies.map(replyShape), request),
    ),
    route("comment-reply", "POST", "v1/files/(\\w+)/comments/(\\d+)/replies", CREATE, (request) => {
      const comment = threadOf(request);
      const elements = fitting(parseJson(written, request.body).content.elements);
      if (!comment.quote || comment.isSolved) throw new PlatformError(1069302, "param error");
      return success(replyShape(comments.append(comment, BOT_ID, elements)));
    }),
    route("comment-create", "POST", "v1/files/(\\w+)/comments", CREATE, (request) => {
      inFile(request);
      const elements = fitting(parseJson(opened, request.body).reply_list.replies[0].content.elements);
      const comment = comments.open(request.params[0] ?? "", request.query.get("file_type") ?? "");
      comments.append(comment, BOT_ID, elements);
      return success(commentShape(comment));
    }),
    route("comment-react", "POST", "v2/files/(\\w+)/comments/reaction", CREATE, (request) => {
      const { reply_id, reaction_type } = parseJson(reaction, request.body);
      const replies = inFile(request).flatMap((comment) => comment.replies);
      found(replies.find(({ id }) => id === reply_id)).reactions.push(reaction_type);
      return success({});
    }),
    {
      name: "document-text",
      method: "GET",
      path: /^\/open-apis\/docx\/v1\/documents\/(\w+)\/raw_content$/,
      kind: "counted",
      scope: "docx:document:readonly",
      handle({ params: [token = ""] }): ApiReply {
        if (!documents.has(token)) throw new PlatformError(1770002, "not found", 404);
        if (comments.closed.has(token)) throw new PlatformError(1770032, "forbidden", 403);
        return success({ content: documents.get(token) });
      },
    },
  ];
}

function route(name: string, method: string, path: string, scope: string, handle: Route["handle"]): Route {
  return { name, method, path: new RegExp(`^/open-apis/drive/${path}$`), kind: "counted", scope, handle };
}

function found<Item>(item: Item | undefined): Item {
  if (!item) throw new PlatformError(1069307, "not exist", 404);
  return item;
}

function fitting(elements: CommentElement[]): CommentElement[] {
  const text = elements.map(({ text_run }) => text_run?.text ?? "").join("");
  if (text.length > MAX_LENGTH) throw new PlatformError(1069302, "param error");
  return elements;
}

function pageOf(items: object[], { query }: ApiRequest): ApiReply {
  const { page_size, page_token } = parseQuery(paging, query);
  const end = page_token + page_size;
  return success({ items: items.slice(page_token, end), has_more: end < items.length, page_token: String(end) });
}

function commentShape({ id, quote, isSolved = false, replies }: Comment): object {
  return {
    comment_id: id,
    is_whole: !quote,
    is_solved: isSolved,
    quote: quote ?? "",
    has_more: replies.length > REPLIES_INLINE,
    reply_list: { replies: replies.slice(0, REPLIES_INLINE).map(replyShape) },
  };
}

function replyShape({ id, userId, createdAt, elements }: CommentReply): object {
  return { reply_id: id, user_id: userId, create_time: Math.floor(createdAt / 1000), content: { elements } };
}
