import { backoffMs } from "./backoff.ts";
import type { CallError, Part, TextPart, View } from "./channel.ts";
import type { Destination } from "./message.ts";
import { HOUR, MINUTE } from "./time.ts";

const RETRY = { firstMs: 250, maxMs: 30_000 };
const AWAIT_OWNER = { firstMs: 2000, maxMs: 10 * MINUTE };
/** After this many server errors in a row, about half a minute's worth, the fault may lie with the message. */
const SUSPECT_AFTER = 8;
const ENTITY_ATTEMPTS = 3;

/** The last state of a card that was posted earlier. */
export interface Update {
  kind: "update";
  /** The card's place in the outbox. */
  card: number;
  view: View;
  /** It holds the outcome, so it must arrive one way or another. Otherwise it only tidies the card. */
  isEssential: boolean;
}

export type Parcel = Part | Update;

export interface Attempt<Sent extends Parcel> {
  to: Destination;
  parcel: Sent;
  /** Failures in a row with this destination and parcel, the present one included. */
  failures: number;
}

export type NextStep =
  /** With `mayBeOvertaken`, the next message is tried straight away. If that passes, this one was to blame. */
  | { action: "retry"; afterMs: number; mayBeOvertaken?: true }
  /** Send something else in its place, under a new idempotency key. */
  | { action: "replace"; to: Destination; parcel: Parcel }
  /** The same, under the old key, since the old version may have arrived. */
  | { action: "revise"; parcel: Parcel }
  /** A comment thread will not take it, so it goes to this person. */
  | { action: "divert"; to: Destination; parcel: TextPart }
  | { action: "attach"; markdown: string }
  /** Patch the card's message from now on, and leave its entity alone. */
  | { action: "patch" }
  /** Give up on the card, and send what it should have shown. */
  | { action: "send-anew"; parcel: Part }
  | { action: "give-up" };

export function afterFailedSend({ to, parcel, failures }: Attempt<Part>, error: CallError, jitter: number): NextStep {
  // Nothing is worth waiting for here: an ordinary card does the same job.
  if (parcel.kind === "text" && parcel.form === "live" && !parcel.handle) return simpler(to, parcel);
  if (to.commenter && parcel.kind === "text" && isClosedThread(error, failures))
    return { action: "divert", to: { id: to.commenter }, parcel };
  switch (error.kind) {
    case "transient": {
      if (!isSuspect(error, failures)) return retry(error, failures, jitter);
      const step = simpler(to, parcel);
      if (failures % (2 * SUSPECT_AFTER) === 0 && step.action === "replace") return { ...step, action: "revise" };
      return { ...retry(error, failures, jitter), mayBeOvertaken: true };
    }
    case "setup":
      // A missing upload scope must not hold up the text behind the file.
      return parcel.kind !== "text" && !parcel.handle ? { action: "give-up" } : retry(error, failures, jitter);
    case "rate-limited":
    case "quota":
      return retry(error, failures, jitter);
    case "parent-gone":
      return to.thread ? { action: "replace", to: { id: to.id }, parcel } : { action: "give-up" };
    case "audit":
      // Never steps down to a file: that would be going round the tenant's policy.
      return (parcel.kind === "text" && withContactsMasked(to, parcel)) || { action: "give-up" };
    case "content":
      return simpler(to, parcel);
    case "unreachable":
      return { action: "give-up" };
  }
}

export function afterFailedUpdate(
  { to, parcel, failures }: Attempt<Update>,
  wasEntity: boolean,
  error: CallError,
  jitter: number,
): NextStep {
  const { kind } = error;
  if (kind === "rate-limited" || kind === "quota") return retry(error, failures, jitter);
  const masked = kind === "audit" && withContactsMasked(to, parcel);
  if (masked) return masked;
  if (wasEntity)
    return kind === "transient" && failures < ENTITY_ATTEMPTS ? retry(error, failures, jitter) : { action: "patch" };

  // An update that only tidies holds nothing up, so it can wait for as long as it takes.
  if (!parcel.isEssential)
    return kind === "transient" || kind === "setup" ? retry(error, failures, jitter) : { action: "give-up" };
  if (kind === "transient" && !isSuspect(error, failures)) return retry(error, failures, jitter);
  return {
    action: "send-anew",
    parcel: { kind: "text", view: parcel.view, form: kind === "content" ? "post" : "card" },
  };
}

/** The next form down: live card, card, post, plain text, file. A picture becomes a file. */
export function simpler(to: Destination, part: Part): NextStep {
  if (part.kind === "file") return { action: "give-up" };
  if (part.kind !== "text")
    return { action: "replace", to, parcel: { kind: "file", path: part.path, name: part.name } };
  if (part.isPlaceholder && part.form === "card") return { action: "give-up" };
  if (part.form === "plain") return { action: "attach", markdown: part.view.markdown };
  const form = ({ live: "card", card: "post", post: "plain" } as const)[part.form];
  return { action: "replace", to, parcel: { ...part, handle: undefined, form } };
}

/** An error without a code was answered by nobody, so it says nothing about the message. */
function isSuspect(error: CallError, failures: number): boolean {
  return error.details.code !== undefined && failures >= SUSPECT_AFTER;
}

/** A comment has no simpler form, and no key that would make it safe for the next to overtake it. */
function isClosedThread(error: CallError, failures: number): boolean {
  return error.kind === "transient"
    ? isSuspect(error, failures)
    : !["rate-limited", "quota", "audit"].includes(error.kind);
}

function retry({ kind, details }: CallError, failures: number, jitter: number): NextStep & { action: "retry" } {
  const waitMs = backoffMs(failures, kind === "setup" ? AWAIT_OWNER : RETRY, jitter);
  return { action: "retry", afterMs: Math.max(details.retryAfterMs ?? (kind === "quota" ? HOUR : 0), waitMs) };
}

function withContactsMasked(to: Destination, parcel: TextPart | Update): NextStep | undefined {
  const view = mapView(parcel.view, (text) =>
    text
      .replace(/(?<=[\w.+-])@(?=[\w-]+\.\w)/g, "[at]")
      .replace(/(?<!\d)(1[3-9]\d|[48]00)[ -]?\d{3,4}[ -]?(\d{4})(?!\d)/g, "$1xxxx$2"),
  );
  return JSON.stringify(view) === JSON.stringify(parcel.view)
    ? undefined
    : { action: "replace", to, parcel: { ...parcel, view } };
}

/** Changes every text that a person would read in the view. */
export function mapView(view: View, change: (text: string) => string): View {
  const { markdown, title, steps, buttons, footer } = view;
  return {
    ...view,
    markdown: change(markdown),
    title: title && change(title),
    steps: steps && { title: change(steps.title), lines: steps.lines.map(change) },
    buttons: buttons?.map((button) => ({ ...button, label: change(button.label) })),
    footer: footer && change(footer),
  };
}
