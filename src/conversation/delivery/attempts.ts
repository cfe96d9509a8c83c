import { CallError, type CardAddress, type Channel, isPassing, type Part } from "../../core/channel.ts";
import type { Update } from "../../core/delivery.ts";
import { messageOf } from "../../core/errors.ts";
import { MINUTE } from "../../core/time.ts";
import type { Database } from "../../store/database.ts";
import type { Entry, Outbox } from "../../store/outbox.ts";

/** The platform honours an idempotency key for an hour. */
const KEY_TRUSTED_MS = 55 * MINUTE;
const CLOCK_SKEW_MS = 5 * MINUTE;

export type Result = { messageId?: string; error?: undefined } | { error: CallError };

/** Makes one attempt at one entry of the outbox. Nothing is shown that a power cut could make Roost forget. */
export class Attempts {
  /** Updates that set off before their turn in the queue, by entry. */
  readonly #headStarts = new Map<number, { handle: string; result: Promise<Result> }>();

  constructor(
    private readonly db: Database,
    private readonly outbox: Outbox,
    private readonly channel: Channel,
    private readonly signal: AbortSignal,
  ) {}

  make(entry: Entry): Promise<Result> {
    const { id, parcel } = entry;
    if (parcel.kind !== "update") return this.#send(entry, parcel).then((messageId) => ({ messageId }), asResult);
    const early = this.#headStarts.get(id);
    this.#headStarts.delete(id);
    const card = this.addressOf(parcel.card);
    if (!card?.messageId) return Promise.resolve({ error: new CallError("unreachable", "its card was never shown") });
    return early && early.handle === card.handle ? early.result : this.#settle(card, parcel);
  }

  /** An entity can be written while the message that shows it is still on its way, which saves a round trip. */
  giveHeadStart(id: number, update: Update): void {
    const card = this.addressOf(update.card);
    if (card?.handle && !card.messageId)
      this.#headStarts.set(id, { handle: card.handle, result: this.#settle(card, update) });
  }

  /** Nothing, if the entry did not become a card. */
  addressOf(id: number): CardAddress | undefined {
    const { parcel, state, messageId } = this.outbox.get(id) ?? {};
    if (state === "failed" || parcel?.kind !== "text" || parcel.form === "post" || parcel.form === "plain")
      return undefined;
    return { id, handle: parcel.handle, messageId };
  }

  async #settle(card: CardAddress, { view }: Update): Promise<Result> {
    await this.db.flushed();
    return this.channel.settle(card, view, this.signal).then(() => ({}), asResult);
  }

  async #send(entry: Entry, part: Part): Promise<string> {
    if (!part.handle && (part.kind !== "text" || part.form === "live")) {
      part.handle = await this.channel.makeHandle(part, this.signal);
      this.outbox.revise(entry.id, part);
    }
    await this.db.flushed();
    return (await this.#findEarlier(entry, part)) ?? this.channel.send(entry.to, part, entry.key, this.signal);
  }

  /** Once the key has expired, only the chat's history can tell whether an attempt arrived. A comment has no key. */
  async #findEarlier({ id, to, key, keyedAt, isInDoubt }: Entry, part: Part): Promise<string | undefined> {
    const isComment = to.commenter !== undefined && part.kind === "text";
    if (!isInDoubt || (!isComment && Math.abs(Date.now() - keyedAt) < KEY_TRUSTED_MS)) return undefined;
    const match = await this.channel.findSent(to, part, key, keyedAt - CLOCK_SKEW_MS, this.signal).catch((error) => {
      if (isComment || isPassing(error) || !(error instanceof CallError) || error.kind === "quota") throw error;
      // Where history is closed to the bot, twice is better than never.
      return undefined;
    });
    // An earlier entry may have had the same text.
    const found = match && !this.outbox.byMessage(match) ? match : undefined;
    if (!found) this.outbox.clearDoubt(id);
    return found;
  }
}

function asResult(error: unknown): Result {
  return { error: error instanceof CallError ? error : new CallError("content", messageOf(error)) };
}
