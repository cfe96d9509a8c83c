import * as z from "zod";
import { CallError, type FailureKind } from "../../core/channel.ts";
import { oneLine, parseJson } from "../../core/text.ts";
import { kindOfCode } from "../error-codes.ts";

const report = z.object({
  error: z.object({
    type: z.string(),
    subtype: z.string().optional(),
    code: z.number().optional(),
    message: z.string().default(""),
    hint: z.string().optional(),
    retry_after_seconds: z.number().optional(),
  }),
});
export type CliFailure = z.infer<typeof report>["error"];

/** lark-cli ends its stderr with one JSON object, which starts a line. */
export function readFailure(stderr: string): CliFailure | undefined {
  const start = `\n${stderr}`.lastIndexOf("\n{");
  return start < 0 ? undefined : report.safeParse(parseJson(stderr.slice(start))).data?.error;
}

export function toCallError(failure: CliFailure): CallError {
  const { code, message } = unwrapDownloadRefusal(failure);
  const kind = code === undefined || failure.type === "config" ? kindOfType(failure.type) : kindOfCode(code);
  const text = [message, code && `(code ${code})`, failure.hint && `— ${failure.hint}`].filter(Boolean).join(" ");
  const retryAfterMs = failure.retry_after_seconds && failure.retry_after_seconds * 1000;
  return new CallError(kind, oneLine(text, 500), { code, retryAfterMs });
}

function kindOfType(type: string): FailureKind {
  if (type === "network" || type === "internal" || type === "api") return "transient";
  return type === "validation" ? "content" : "setup";
}

/** A refused download has the HTTP status as its code, and the platform's own reply inside its message. */
function unwrapDownloadRefusal(failure: CliFailure): { code?: number; message: string } {
  if (failure.type !== "network") return failure;
  const body = parseJson(failure.message.replace(/^HTTP \d+: /, ""));
  const reply = z.object({ code: z.number(), msg: z.string() }).safeParse(body).data;
  return reply && failure.subtype !== "server_error" ? { code: reply.code, message: reply.msg } : failure;
}
