import { PlatformError } from "./route.ts";

/** Sliding windows: 50 a second and 1000 a minute for each API, and five sends a second for each chat. */
export class RateLimits {
  readonly #recent = new Map<string, number[]>();

  admit(api: string, chatId: string | undefined): void {
    if (!this.#take(`second:${api}`, 50, 1000) || !this.#take(`minute:${api}`, 1000, 60_000)) {
      throw new PlatformError(99991400, "request trigger frequency limit", 429);
    }
    if (chatId && !this.#take(chatId, 5, 1000))
      throw new PlatformError(230020, "This operation triggers the frequency limit.");
  }

  #take(key: string, limit: number, windowMs: number): boolean {
    const now = Date.now();
    const recent = (this.#recent.get(key) ?? []).filter((at) => at > now - windowMs);
    if (recent.length >= limit) return false;
    this.#recent.set(key, [...recent, now]);
    return true;
  }
}
