import { setMaxListeners } from "node:events";
import { unlessAborted } from "../../core/waiting.ts";

/** What a turn has fetched and read. A burst starts its turn again with each message, and must not pay for these again. */
export class Keepsakes {
  readonly #kept = new Map<string, Promise<unknown>>();
  readonly #life = new AbortController();

  constructor() {
    setMaxListeners(0, this.#life.signal);
  }

  /** The work goes on when the attempt that began it ends; `attempt` ends only the wait for it. */
  once<Result>(key: unknown[], make: (signal: AbortSignal) => Promise<Result>, attempt: AbortSignal): Promise<Result> {
    const name = JSON.stringify(key);
    const kept = (this.#kept.get(name) as Promise<Result> | undefined) ?? make(this.#life.signal);
    this.#kept.set(name, kept);
    return unlessAborted(kept, attempt);
  }

  dispose(): void {
    this.#life.abort();
  }
}
