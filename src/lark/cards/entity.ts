import { randomUUID } from "node:crypto";
import * as z from "zod";
import { CallError, type View } from "../../core/channel.ts";
import { MINUTE, SECOND } from "../../core/time.ts";
import { isStreamingOff } from "../error-codes.ts";
import { neutralise } from "../markdown/escape.ts";
import type { LarkCall } from "../request.ts";
import { renderCard, streamingConfig } from "./render.ts";

const CARDS = "/cardkit/v1/cards";
/** The platform ends streaming after ten minutes, not always with an error. */
export const STREAMING_MS = 9 * MINUTE;
const RETUNE_AFTER_MS = 12 * SECOND;
const RETUNE_RATIO = 1.5;

const created = z.object({ card_id: z.string().regex(/^\d+$/) });

/** An element id by which a card can be recognised in the chat's history. */
export function textIdFor(key: string): string {
  return `t${key.replaceAll("-", "").slice(0, 16)}`;
}

export function readHandle(handle: string): { cardId: string; textId: string } {
  const [cardId = "", textId = ""] = handle.split("/");
  return { cardId, textId };
}

/** One CardKit entity. Its caller keeps to one write at a time. */
export class Entity {
  #streamingSince: number | undefined;
  /** Everything but the text, as last written in streaming mode. */
  #frame: string | undefined;
  #typing: { speed: number; setAt: number } | undefined;

  /** It does not stream yet, since the ten minutes would run out while it waits to be used. */
  static async create(call: LarkCall, view: View, signal: AbortSignal): Promise<Entity> {
    const textId = textIdFor(randomUUID());
    const body = { type: "card_json", data: renderCard(view, textId) };
    const { data } = created.safeParse(await call({ op: "api", method: "POST", path: CARDS, body }, signal));
    if (!data) throw new CallError("content", "CardKit returned no card id");
    return new Entity(call, `${data.card_id}/${textId}`, 0);
  }

  /** An entity of an earlier resident has used sequence numbers that only the clock is sure to be ahead of. */
  constructor(
    private readonly call: LarkCall,
    readonly handle: string,
    private sequence: number = Math.floor(Date.now() / 100) % 2 ** 30,
  ) {}

  async preview(view: View, speed: number | undefined, signal: AbortSignal): Promise<void> {
    this.#streamingSince ??= Date.now();
    if (Date.now() - this.#streamingSince >= STREAMING_MS) return this.replace(view, signal);
    const frame = JSON.stringify({ ...view, markdown: "" });
    if (frame !== this.#frame) {
      await this.replace(view, signal, streamingConfig(this.#typing?.speed));
      this.#frame = frame;
      return;
    }
    if (speed && this.#needsTuning(speed)) await this.#stream(speed, signal);
    await this.#type(view, signal).catch(async (error) => {
      if (!(error instanceof CallError && isStreamingOff(error.details.code))) throw error;
      await this.#stream(speed, signal);
      await this.#type(view, signal);
    });
  }

  replace(view: View, signal: AbortSignal, config: object = { streaming_mode: false }): Promise<void> {
    this.#frame = undefined;
    const data = renderCard(view, readHandle(this.handle).textId, config);
    return this.#write("PUT", "", { card: { type: "card_json", data } }, signal);
  }

  #needsTuning(speed: number): boolean {
    if (!this.#typing) return true;
    const ratio = Math.max(speed / this.#typing.speed, this.#typing.speed / speed);
    return ratio > RETUNE_RATIO && Date.now() - this.#typing.setAt >= RETUNE_AFTER_MS;
  }

  async #stream(speed: number | undefined, signal: AbortSignal): Promise<void> {
    await this.#write("PATCH", "/settings", { settings: JSON.stringify({ config: streamingConfig(speed) }) }, signal);
    if (speed) this.#typing = { speed, setAt: Date.now() };
  }

  #type({ markdown }: View, signal: AbortSignal): Promise<void> {
    const path = `/elements/${readHandle(this.handle).textId}/content`;
    return this.#write("PUT", path, { content: neutralise(markdown, "card") }, signal);
  }

  async #write(method: "PUT" | "PATCH", path: string, fields: object, signal: AbortSignal): Promise<void> {
    const body = { ...fields, sequence: ++this.sequence };
    await this.call({ op: "api", method, path: `${CARDS}/${readHandle(this.handle).cardId}${path}`, body }, signal);
  }
}
