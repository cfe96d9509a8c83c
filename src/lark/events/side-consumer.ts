import type { EventEmitter } from "node:events";
import { backoffMs } from "../../core/backoff.ts";
import type { Log } from "../../core/log.ts";
import { HOUR, pause, SECOND } from "../../core/time.ts";
import { type ConsumerOptions, consume, RESTART, type Report } from "./consumer.ts";
import { HEALTHY_MS, type SourceEvents } from "./source.ts";

/** Each start costs counted calls, so what only the owner can fix is tried rarely. */
const AWAIT_SUBSCRIPTION = { firstMs: 5 * SECOND, maxMs: 6 * HOUR };

/** Keeps a child running for a kind of event that Roost can do without. Its failures never cost a message. */
export abstract class SideConsumer {
  isReady = false;
  /** Why its events are not heard, if that is known. */
  problem: string | undefined;
  protected abstract readonly key: string;
  /** What the log says of a problem. */
  protected abstract readonly warning: string;

  constructor(
    protected readonly source: EventEmitter<SourceEvents>,
    protected readonly options: ConsumerOptions & { log: Log },
  ) {}

  async hear(signal: AbortSignal): Promise<void> {
    const report = (news: Report): void => {
      if (news.type === "ready") [this.isReady, this.problem] = [true, undefined];
      else this.take(news);
    };
    for (let failures = 1; !signal.aborted; failures++) {
      const startedAt = Date.now();
      this.beforeStart?.();
      const { kind, problem } = await consume(this.options, this.key, report, signal);
      this.isReady = false;
      if (Date.now() - startedAt > HEALTHY_MS) failures = 1;
      if (!signal.aborted && kind !== "passing" && problem !== this.problem) {
        this.problem = problem;
        this.options.log.warn({ problem }, this.warning);
      }
      await pause(backoffMs(failures, kind === "passing" ? RESTART : AWAIT_SUBSCRIPTION, Math.random()), signal);
    }
  }

  protected beforeStart?(): void;

  protected abstract take(news: Report): void;
}
