import { BOT_ID, OWNER_ID } from "./ids.ts";
import type { LongConnection } from "./long-connection.ts";
import { commentEvent } from "./notices.ts";
import type { Tenant } from "./tenant.ts";

export interface CommentElement {
  type: "text_run" | "docs_link" | "person";
  text_run?: { text: string };
  docs_link?: { url: string };
  person?: { user_id: string };
}

export interface CommentReply {
  id: string;
  userId: string;
  createdAt: number;
  elements: CommentElement[];
  reactions: string[];
}

export interface Comment {
  id: string;
  token: string;
  fileType: string;
  /** Without one, the comment is on the whole document. */
  quote?: string;
  isSolved?: boolean;
  /** The first is the comment's own text. */
  replies: CommentReply[];
}

export interface Remark {
  text: string;
  from?: string;
  /** Unless this is false, the text follows a mention of the bot. */
  mentionsBot?: boolean;
  withoutEvent?: boolean;
}

/** The comments on the tenant's documents. */
export class Comments {
  readonly all: Comment[] = [];
  /** Tokens of documents that the bot has no permission for. */
  readonly closed = new Set<string>();
  #lastId = 7_000_000_000_000_000_000n;

  constructor(
    private readonly tenant: Tenant,
    private readonly events: LongConnection,
  ) {}

  /** Someone opens a thread. */
  add({ token, fileType = "docx", quote, ...remark }: Remark & Pick<Comment, "token"> & Partial<Comment>): Comment {
    const comment = this.open(token, fileType, quote);
    this.reply(comment, remark);
    return comment;
  }

  reply(comment: Comment, { text, from = OWNER_ID, mentionsBot = true, withoutEvent }: Remark): CommentReply {
    const mention: CommentElement[] = mentionsBot ? [{ type: "person", person: { user_id: BOT_ID } }] : [];
    const run: CommentElement = { type: "text_run", text_run: { text: mentionsBot ? ` ${text}` : text } };
    const reply = this.append(comment, from, [...mention, run]);
    // The platform tells the bot of a mention, and of replies in a thread that it takes part in.
    const isInvolved = mentionsBot || comment.replies.some(({ userId }) => userId === BOT_ID);
    if (isInvolved && !withoutEvent) this.deliver(comment, reply);
    return reply;
  }

  /** Pushes the reply's event; a second call is a redelivery. */
  deliver(comment: Comment, reply: CommentReply): void {
    this.events.pushEvent(commentEvent(comment, reply, this.tenant.now()));
  }

  /** What the bot has written, in one thread or in all, as a reader sees it. */
  byBot(comment?: Comment): string[] {
    return (comment ? [comment] : this.all)
      .flatMap(({ replies }) => replies.filter(({ userId }) => userId === BOT_ID))
      .map(({ elements }) => elements.map(shown).join(""));
  }

  open(token: string, fileType: string, quote?: string): Comment {
    const comment = { id: String(++this.#lastId), token, fileType, quote, replies: [] };
    this.all.push(comment);
    return comment;
  }

  append(comment: Comment, userId: string, elements: CommentElement[]): CommentReply {
    const reply = { id: String(++this.#lastId), userId, createdAt: this.tenant.now(), elements, reactions: [] };
    comment.replies.push(reply);
    return reply;
  }
}

/** Anything between bare angle brackets is taken for markup, and vanishes. */
function shown({ text_run, docs_link, person }: CommentElement): string {
  if (person) return `@${person.user_id}`;
  const text = docs_link?.url ?? text_run?.text ?? "";
  return text
    .replace(/<[^<>]*>/g, "")
    .replaceAll("&lt;", "<")
    .replaceAll("&gt;", ">");
}
