import pLimit, { type LimitFunction } from "p-limit";
import QuickLRU from "quick-lru";
import { CallError, type CardAddress, isPassing, type View } from "../../core/channel.ts";
import { DAY, MINUTE } from "../../core/time.ts";
import type { LarkCall } from "../request.ts";
import { Entity, STREAMING_MS } from "./entity.ts";
import { renderCard } from "./render.ts";

/** An entity lives 14 days, and must outlast its turn. */
const SPARE_KEPT_MS = 7 * DAY;
const REFILL_AFTER_MS = 20;
const UNAVAILABLE_MS = 10 * MINUTE;

interface Writer {
  oneAtATime: LimitFunction;
  lastView: View;
  streamingEnds: NodeJS.Timeout;
}

/** Creates and writes live cards: through CardKit where a card has an entity, else by patching its message. */
export class Cards {
  /** By the view that they show. */
  readonly #spares = new Map<string, { entity: Promise<Entity>; madeAt: number }>();
  readonly #entities = new QuickLRU<string, Entity>({ maxSize: 1000 });
  readonly #writers = new Map<number, Writer>();
  #refusal: { error: CallError; until: number } | undefined;

  constructor(private readonly call: LarkCall) {}

  /** Makes an entity ahead of need, which saves the next turn a round trip. */
  keepSpare(view: View, signal: AbortSignal): void {
    const key = JSON.stringify(view);
    const spare = { entity: this.#create(view, signal), madeAt: Date.now() };
    this.#spares.set(key, spare);
    spare.entity.catch(() => this.#spares.get(key) === spare && this.#spares.delete(key));
  }

  /** Resolves to the handle of an entity that shows the view. */
  async take(view: View, signal: AbortSignal): Promise<string> {
    const key = JSON.stringify(view);
    const spare = this.#spares.get(key);
    const taken = spare && Date.now() - spare.madeAt < SPARE_KEPT_MS ? spare.entity : this.#create(view, signal);
    this.#spares.delete(key);
    // The next spare can wait until this card and the turn's prompt are on their way.
    setTimeout(() => this.#spares.has(key) || this.keepSpare(view, signal), REFILL_AFTER_MS).unref();
    const entity = await taken;
    this.#entities.set(entity.handle, entity);
    return entity.handle;
  }

  preview(card: CardAddress, view: View, speed: number | undefined, signal: AbortSignal): Promise<void> {
    const writer: Writer = this.#writers.get(card.id) ?? {
      oneAtATime: pLimit(1),
      lastView: view,
      // Streaming is left on time even if no text is flowing. If that write fails, the next one does the same.
      streamingEnds: setTimeout(
        () => this.preview(card, writer.lastView, undefined, signal).catch(() => undefined),
        STREAMING_MS + 1000,
      ).unref(),
    };
    writer.lastView = view;
    this.#writers.set(card.id, writer);
    return writer.oneAtATime(() =>
      card.handle ? this.#entity(card.handle).preview(view, speed, signal) : this.#patch(card, view, signal),
    );
  }

  async settle(card: CardAddress, view: View, signal: AbortSignal): Promise<void> {
    const writer = this.#writers.get(card.id);
    clearTimeout(writer?.streamingEnds);
    await writer?.oneAtATime(() => this.#writers.delete(card.id));
    await (card.handle ? this.#entity(card.handle).replace(view, signal) : this.#patch(card, view, signal));
  }

  async #create(view: View, signal: AbortSignal): Promise<Entity> {
    if (this.#refusal && Date.now() < this.#refusal.until) throw this.#refusal.error;
    return Entity.create(this.call, view, signal).catch((error) => {
      if (error instanceof CallError && !isPassing(error))
        this.#refusal = { error, until: Date.now() + UNAVAILABLE_MS };
      throw error;
    });
  }

  #entity(handle: string): Entity {
    const entity = this.#entities.get(handle) ?? new Entity(this.call, handle);
    this.#entities.set(handle, entity);
    return entity;
  }

  async #patch({ messageId }: CardAddress, view: View, signal: AbortSignal): Promise<void> {
    const body = { content: renderCard(view, "text") };
    await this.call({ op: "api", method: "PATCH", path: `/im/v1/messages/${messageId}`, body }, signal);
  }
}
