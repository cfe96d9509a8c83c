import { type Pace, PlatformError } from "./route.ts";

/** Sliding windows: 50 a second and 1000 a minute for each API, and the pace of each chat, message and card. */
export class RateLimits {
  readonly #recent = new Map<string, number[]>();

  admit(api: string, pace: Pace | undefined, now: number): void {
    if (!this.#take(`second:${api}`, 50, 1000, now) || !this.#take(`minute:${api}`, 1000, 60_000, now)) {
      throw new PlatformError(99991400, "request trigger frequency limit", 429);
    }
    if (pace && !this.#take(pace.key, pace.perSecond, 1000, now))
      throw new PlatformError(230020, "This operation triggers the frequency limit.");
  }

  #take(key: string, limit: number, windowMs: number, now: number): boolean {
    // The platform's clock can be set back.
    const recent = (this.#recent.get(key) ?? []).filter((at) => at > now - windowMs && at <= now);
    if (recent.length >= limit) return false;
    this.#recent.set(key, [...recent, now]);
    return true;
  }
}
