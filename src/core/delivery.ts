import { backoffMs } from "./backoff.ts";
import type { CallError, Part } from "./channel.ts";
import type { Destination } from "./message.ts";

const MINUTE = 60_000;
const RETRY = { firstMs: 250, maxMs: 30_000 };
const AWAIT_OWNER = { firstMs: 2000, maxMs: 10 * MINUTE };
const QUOTA_RECHECK_MS = 60 * MINUTE;

export interface Attempt {
  to: Destination;
  part: Part;
  /** Failures in a row with this destination and part, the present one included. */
  failures: number;
}

export type NextStep =
  | { action: "retry"; afterMs: number }
  /** Send something else in its place, under a new idempotency key. */
  | { action: "change"; to: Destination; part: Part }
  | { action: "attach"; markdown: string }
  | { action: "give-up" };

export function afterFailedSend({ to, part, failures }: Attempt, error: CallError, jitter: number): NextStep {
  switch (error.kind) {
    case "transient":
    case "rate-limited":
      return { action: "retry", afterMs: Math.max(error.retryAfterMs ?? 0, backoffMs(failures, RETRY, jitter)) };
    case "setup":
      // A missing upload scope must not hold up the text behind the file.
      if (part.kind !== "text" && !part.uploadKey) return { action: "give-up" };
      return { action: "retry", afterMs: backoffMs(failures, AWAIT_OWNER, jitter) };
    case "quota":
      return { action: "retry", afterMs: QUOTA_RECHECK_MS };
    case "parent-gone":
      return to.thread ? { action: "change", to: { id: to.id }, part } : { action: "give-up" };
    case "audit":
      return withContactsMasked(to, part);
    case "content":
      return simpler(to, part);
    case "unreachable":
      return { action: "give-up" };
  }
}

function simpler(to: Destination, part: Part): NextStep {
  if (part.kind === "file") return { action: "give-up" };
  if (part.kind !== "text") return { action: "change", to, part: { kind: "file", path: part.path, name: part.name } };
  if (part.form === "plain") return { action: "attach", markdown: part.markdown };
  return { action: "change", to, part: { ...part, form: part.form === "card" ? "post" : "plain" } };
}

/** Never steps down to a file: that would be going round the tenant's policy. */
function withContactsMasked(to: Destination, part: Part): NextStep {
  if (part.kind !== "text") return { action: "give-up" };
  const markdown = part.markdown
    .replace(/(?<=[\w.+-])@(?=[\w-]+\.\w)/g, "[at]")
    .replace(/(?<!\d)(1[3-9]\d|[48]00)[ -]?\d{3,4}[ -]?(\d{4})(?!\d)/g, "$1xxxx$2");
  return markdown === part.markdown ? { action: "give-up" } : { action: "change", to, part: { ...part, markdown } };
}
