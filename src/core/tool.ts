import type * as z from "zod";

/**
 * What a call can do. `read` changes nothing, `create` makes a file in Roost's own folder, `send` posts a message
 * and `write` changes the user's files.
 */
export type Risk = "read" | "create" | "send" | "write";

export interface ToolSpec {
  name: string;
  description: string;
  risk: Risk;
  schema: z.ZodType;
}

export interface ToolResult {
  ok: boolean;
  output: string;
}

/** The tools of one turn, bound to its conversation and rights. */
export interface Toolbox {
  specs: ToolSpec[];
  /** Never rejects: a refusal or a failure is a result for the model to read. */
  call(name: string, args: unknown): Promise<ToolResult>;
}
