/** Limits how many turns run at once. A free seat goes to the chat that holds the fewest, so many topics cannot crowd out another chat. */
export class Seats {
  readonly #held = new Map<string, number>();
  readonly #queue: { chatId: string; admit(): void }[] = [];
  #taken = 0;

  constructor(private readonly limit: () => number) {}

  get isFull(): boolean {
    return this.#taken >= this.limit();
  }

  async during<Result>(chatId: string, work: () => Promise<Result>): Promise<Result> {
    await new Promise<void>((admit) => {
      this.#queue.push({ chatId, admit });
      this.fill();
    });
    try {
      return await work();
    } finally {
      this.#count(chatId, -1);
      this.fill();
    }
  }

  /** Also for when the limit may have been raised. */
  fill(): void {
    const heldBy = ({ chatId }: { chatId: string }): number => this.#held.get(chatId) ?? 0;
    while (this.#queue.length > 0 && !this.isFull) {
      const next = this.#queue.reduce((best, other) => (heldBy(other) < heldBy(best) ? other : best));
      this.#queue.splice(this.#queue.indexOf(next), 1);
      this.#count(next.chatId, 1);
      next.admit();
    }
  }

  #count(chatId: string, change: number): void {
    const held = (this.#held.get(chatId) ?? 0) + change;
    if (held > 0) this.#held.set(chatId, held);
    else this.#held.delete(chatId);
    this.#taken += change;
  }
}
