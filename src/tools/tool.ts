import type { z } from "zod";
import { realPath } from "../config/folders.ts";
import type { ImageEndpoint } from "../config/models.ts";
import { userPath } from "../config/profile.ts";
import type { Verdict } from "../core/access.ts";
import { decideFile, type FileRules } from "../core/file-access.ts";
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
  workspace: string;
  files: FileRules;
  urls: UrlRules;
  /** Chats and people that may be sent to without asking. */
  targets: string[];
  modelOrigins: string[];
  imageModel?: ImageEndpoint;
  sender: Sender;
  signal: AbortSignal;
  /** Must be called before the first side effect, so that a crash is never followed by a silent repeat. */
  willAct(): void;
}

export interface Tool<Schema extends z.ZodType = z.ZodType> extends ToolSpec {
  schema: Schema;
  /** Resolves to the text that the model reads. A rejection's message goes to the model too. */
  run(args: z.output<Schema>, context: ToolContext): Promise<string>;
}

export function defineTool<Schema extends z.ZodType>(tool: Tool<Schema>): Tool {
  return tool;
}

/** Every guard's verdict passes through here. There is no way yet to ask, so what would ask is refused. */
export function enforce(decision: Verdict): void {
  if (decision.verdict === "refuse") throw new Error(`Refused: ${decision.reason}.`);
  if (decision.verdict === "ask") {
    throw new Error(
      `Refused: ${decision.reason}. The owner can allow it with "${decision.setting}" in Roost's config.json.`,
    );
  }
}

/** The real path behind one that the model gave, if the turn may use it that way. */
export function permittedPath(path: string, use: "read" | "write", { workspace, files }: ToolContext): string {
  const real = realPath(userPath(path, workspace));
  enforce(decideFile(real, use, files));
  return real;
}
