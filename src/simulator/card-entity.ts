import { randomInt } from "node:crypto";
import { isStreaming } from "./api/content.ts";
import type { Mention, Message, Tenant } from "./tenant.ts";

const LIFETIME_MS = 14 * 86_400_000;
const STREAMING_MS = 600_000;

/** A CardKit card. It exists apart from the one message that may show it. */
export class CardEntity {
  readonly id = `7${randomInt(1e8, 1e9)}${randomInt(1e8, 1e9)}`;
  readonly uuids = new Set<string>();
  content = "";
  sequence = 0;
  wasSent = false;
  /** The platform has closed the stream, and no caller has been told yet. */
  timedOut = false;
  message: Message | undefined;
  #streamingSince = 0;
  readonly #createdAt: number;

  constructor(
    private readonly tenant: Tenant,
    content: string,
  ) {
    this.#createdAt = tenant.now();
    tenant.cards.set(this.id, this);
    this.write(content);
  }

  get isExpired(): boolean {
    return this.tenant.now() - this.#createdAt > LIFETIME_MS;
  }

  get isStreaming(): boolean {
    return this.tenant.streamingCards.has(this);
  }

  showIn(message: Message): void {
    this.wasSent = true;
    this.message = message;
    message.cardId = this.id;
  }

  /** A patch has overwritten the message. Later writes succeed, but nobody sees them. */
  hide(): void {
    if (this.message) this.message.cardId = undefined;
    this.message = undefined;
    this.write(this.configured({ streaming_mode: false }));
  }

  /** Streaming follows the JSON. Switching it on while it is on does not restart the ten minutes. */
  write(content: string, mentions: Mention[] = []): void {
    this.content = content;
    if (!isStreaming(content)) this.tenant.streamingCards.delete(this);
    else if (!this.isStreaming) {
      this.tenant.streamingCards.add(this);
      this.#streamingSince = this.tenant.now();
      this.timedOut = false;
    }
    if (this.message) this.tenant.revise(this.message, content, mentions);
  }

  /** The card's JSON with these settings laid over its own. */
  configured(config: object): string {
    const card = JSON.parse(this.content);
    return JSON.stringify({ ...card, config: { ...card.config, ...config } });
  }

  closeIfOverdue(): void {
    if (!this.isStreaming || this.tenant.now() - this.#streamingSince < STREAMING_MS) return;
    this.timedOut = true;
    this.write(this.configured({ streaming_mode: false }));
  }
}
