import type { Destination } from "../core/message.ts";

export type LarkRequest =
  | { op: "send"; to: Destination; type: string; content: string; key: string }
  | { op: "upload"; kind: "image" | "file"; file: string; fields: Record<string, string> }
  /** Resolves to the bytes. */
  | { op: "download"; messageId: string; key: string; type: "image" | "file" }
  /** Resolves to the bot's open_id. */
  | { op: "bot-id" }
  /** Any other JSON call. `path` is what follows `/open-apis`. */
  | {
      op: "api";
      method: "GET" | "POST" | "PUT" | "PATCH";
      path: string;
      query?: Record<string, string>;
      body?: object;
    };

/** The one way out to Feishu. Resolves to the reply's `data`, or rejects with a `CallError`. */
export type LarkCall = (request: LarkRequest, signal?: AbortSignal) => Promise<unknown>;

const TRANSFER_TIME_FACTOR = 10;

export function timeLimit({ op }: LarkRequest, ordinaryMs: number): number {
  return op === "upload" || op === "download" ? ordinaryMs * TRANSFER_TIME_FACTOR : ordinaryMs;
}
