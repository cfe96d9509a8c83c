import type { Destination } from "../core/message.ts";

export type LarkRequest =
  | { op: "send"; to: Destination; type: string; content: string; key: string }
  | { op: "upload"; kind: "image" | "file"; file: string; fields: Record<string, string> }
  /** Resolves to the picture's bytes. */
  | { op: "download"; messageId: string; key: string }
  /** Resolves to the bot's open_id. */
  | { op: "bot-id" }
  | { op: "get"; path: string; params: Record<string, string> };

/** The one way out to Feishu. Resolves to the reply's `data`, or rejects with a `CallError`. */
export type LarkCall = (request: LarkRequest, signal?: AbortSignal) => Promise<unknown>;
