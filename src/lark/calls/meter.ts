import { EventEmitter } from "node:events";
import { CallError } from "../../core/channel.ts";
import { type Economy, economyFor } from "../../core/quota.ts";
import type { CallCount } from "../../core/status.ts";
import { HOUR, SECOND } from "../../core/time.ts";
import type { Notes } from "../../store/notes.ts";
import type { LarkCall, LarkRequest } from "../request.ts";

/** A write to disk for each call would slow every answer; a crash forgets at most this much. */
const SAVE_AFTER_MS = SECOND;
/** The quota may come back before the month ends, through a change of plan. */
const QUOTA_RECHECK_MS = HOUR;
/** Feishu's months are taken to be Beijing's. */
const ZONE_OFFSET_MS = 8 * HOUR;

/** Counts the calls that use up the monthly quota, and makes none while it is known to be exhausted. */
export class Meter extends EventEmitter<{ saved: [CallCount] }> {
  #unsaved = 0;
  #timer: NodeJS.Timeout | undefined;
  #refusal: { error: CallError; until: number } | undefined;

  constructor(
    private readonly notes: Notes,
    private readonly limit: () => number | undefined,
  ) {
    super();
  }

  get count(): CallCount {
    const month = new Date(Date.now() + ZONE_OFFSET_MS).toISOString().slice(0, 7);
    const calls = (this.notes.get<number>("calls", month) ?? 0) + this.#unsaved;
    return { month, calls, limit: this.limit(), isExhausted: this.#refusal !== undefined };
  }

  get economy(): Economy {
    return this.#refusal ? "minimal" : economyFor(this.count.calls, this.limit());
  }

  around(next: LarkCall): LarkCall {
    return async (request, signal): Promise<unknown> => {
      if (isFree(request)) return next(request, signal);
      this.#refuseIfExhausted();
      const data = await next(request, signal).catch((error) => {
        if (error instanceof CallError && error.kind === "quota")
          this.#refusal = { error, until: Date.now() + QUOTA_RECHECK_MS };
        throw error;
      });
      this.#refusal = undefined;
      this.add(1);
      return data;
    };
  }

  /** Also for the calls that lark-cli makes by itself. */
  add(calls: number): void {
    this.#unsaved += calls;
    this.#timer ??= setTimeout(() => this.save(), SAVE_AFTER_MS).unref();
  }

  save(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (this.#unsaved === 0) return;
    const { count } = this;
    this.notes.set("calls", count.month, count.calls);
    this.#unsaved = 0;
    this.emit("saved", count);
  }

  #refuseIfExhausted(): void {
    const retryAfterMs = (this.#refusal?.until ?? 0) - Date.now();
    if (this.#refusal && retryAfterMs > 0) throw new CallError("quota", this.#refusal.error.message, { retryAfterMs });
  }
}

/** The platform does not count its event subscription API. */
function isFree(request: LarkRequest): boolean {
  return request.op === "api" && request.path.startsWith("/event/");
}
