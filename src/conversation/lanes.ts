/**
 * Works through each conversation's queue in order, and through different conversations side by side. The queues
 * themselves are in the database; `step` takes one item, and says whether there was one.
 */
export class Lanes {
  readonly #running = new Map<string, Promise<void>>();
  readonly #woken = new Set<string>();

  constructor(
    private readonly step: (conversation: string) => Promise<boolean>,
    private readonly onError: (error: unknown) => void,
  ) {}

  wake(conversation: string): void {
    this.#woken.add(conversation);
    if (this.#running.has(conversation)) return;
    // A moment later, so that the caller's transaction has been committed.
    this.#running.set(
      conversation,
      Promise.resolve().then(() => this.#drain(conversation)),
    );
  }

  /** Resolves once no lane has work. */
  async idle(): Promise<void> {
    while (this.#running.size > 0) await Promise.all(this.#running.values());
  }

  async #drain(conversation: string): Promise<void> {
    try {
      while (this.#woken.delete(conversation)) {
        if (await this.step(conversation)) this.#woken.add(conversation);
      }
    } catch (error) {
      this.onError(error);
    } finally {
      this.#running.delete(conversation);
    }
  }
}
