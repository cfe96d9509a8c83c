import type * as z from "zod";
import { realPath } from "../config/folders.ts";
import type { ImageEndpoint } from "../config/models.ts";
import { userPath } from "../config/profile.ts";
import type { Person, Verdict } from "../core/access.ts";
import type { Asker, Ruling } from "../core/ask.ts";
import { decideFile, type FileRules } from "../core/file-access.ts";
import type { ChatType, Destination } from "../core/message.ts";
import type { Allowance } from "../core/schedule-plan.ts";
import type { Mask } from "../core/secrets.ts";
import type { ToolSpec } from "../core/tool.ts";
import type { UrlRules } from "../core/url-access.ts";

export interface Attachment {
  kind: "image" | "file";
  name: string;
  bytes: Buffer;
}

/** How a turn's tools reach the chat. Without a target, that is the turn's own conversation. */
export interface Sender {
  /** Both resolve to a sentence on what became of the message, and reject if it was refused for good. */
  sendText(markdown: string, target?: string): Promise<string>;
  sendFile(attachment: Attachment, target?: string): Promise<string>;
  /** Has the picture sent when the turn ends, unless it has been by then. */
  showInTheEnd(picture: Attachment): void;
}

/** What one turn's tools may touch. */
export interface ToolContext {
  starter: Person;
  session: string;
  replyTo: Destination;
  chat: { id: string; type: ChatType };
  workspace: string;
  files: FileRules;
  urls: UrlRules;
  /** Chats and people that may be sent to without asking. */
  targets: string[];
  /** Set in a job's run: all that it may do in Feishu without asking. */
  allowance?: Allowance;
  modelOrigins: string[];
  imageModel?: ImageEndpoint;
  sender: Sender;
  asker: Asker;
  mask: Mask;
  signal: AbortSignal;
  /** Must be called before the first side effect, so that a crash is never followed by a silent repeat. */
  willAct(): void;
}

export interface Tool<Schema extends z.ZodType = z.ZodType> extends ToolSpec {
  schema: Schema;
  /** Unset: the tool is offered in every turn whose access level allows its risk. */
  isOffered?(context: ToolContext): boolean;
  /** Only some of its calls have side effects, so it calls `willAct` itself. */
  saysWhenItActs?: boolean;
  /** Resolves to the text that the model reads. A rejection's message goes to the model too. */
  run(args: z.output<Schema>, context: ToolContext): Promise<string>;
}

export function defineTool<Schema extends z.ZodType>(tool: Tool<Schema>): Tool {
  return tool;
}

/** Every guard's verdict passes through here. `content` is what will be written or sent, for the person who is asked. */
export async function enforce(
  decision: Verdict,
  { asker }: Pick<ToolContext, "asker">,
  content?: string,
): Promise<void> {
  if (decision.verdict === "allow") return;
  if (decision.verdict === "refuse") throw new Error(`Refused: ${decision.reason}.`);
  const detail = content === undefined ? decision.detail : `${decision.detail}\n\n${content}`;
  const answer = await asker.approve({ ...decision, detail });
  if (answer !== "allowed") throw new Error(notApproved(answer));
}

/** What a model is told when it has asked in vain. */
export function notApproved(answer: Exclude<Ruling, "allowed"> | undefined): string {
  const why = answer === "denied" ? "it was denied" : "nobody answered";
  return `Refused: this needs approval, and ${why}. Do not try to reach the same end another way.`;
}

/** The real path behind one that the model gave, once the turn may use it that way. */
export async function permittedPath(
  path: string,
  use: "read" | "write",
  context: Pick<ToolContext, "workspace" | "files" | "asker">,
  content?: string,
): Promise<string> {
  const real = realPath(userPath(path, context.workspace));
  const decision = decideFile(real, use, context.files);
  await enforce(decision, context, content);
  if (decision.verdict === "allow") return real;
  // The wait may have been long, and the approval is for the path that was shown.
  if (realPath(real) !== real) throw new Error(`Refused: ${real} has become a link.`);
  if (use === "read") context.files.approved.push(real);
  return real;
}
