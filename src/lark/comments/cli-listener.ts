import * as z from "zod";
import { backoffMs } from "../../core/backoff.ts";
import type { Log } from "../../core/log.ts";
import type { Incoming } from "../../core/message.ts";
import { parseJson } from "../../core/text.ts";
import { HOUR, pause, SECOND } from "../../core/time.ts";
import { type ConsumerOptions, consume, type Report } from "../events/consumer.ts";
import { listOf } from "../inbound/shapes.ts";
import { COMMENT_EVENT, commentLine } from "./event.ts";

const RESTART = { firstMs: 200, maxMs: 30 * SECOND };
/** Each start costs a counted call, so what only the owner can fix is tried rarely. */
const AWAIT_SUBSCRIPTION = { firstMs: 5 * SECOND, maxMs: 6 * HOUR };
const HEALTHY_MS = 10 * SECOND;
const NOT_LISTED = 'this lark-cli has no event for comments. Set `events` to "socket", which needs the app\'s secret';

const keys = listOf(z.object({ key: z.string() }));

export interface CliCommentsOptions extends ConsumerOptions {
  onComment(comment: Incoming): void;
  onSpent(calls: number): void;
  log: Log;
}

/** Hears comments through one more `event consume` child, if this lark-cli lists their event. */
export class CliComments {
  /** Why comments are not heard, if that is known. */
  problem: string | undefined;
  #isListed: boolean | undefined;

  constructor(private readonly options: CliCommentsOptions) {}

  async hear(signal: AbortSignal): Promise<void> {
    const { cli, log } = this.options;
    this.#isListed ??= await cli.run(["event", "list", "--json"], { timeoutMs: 20 * SECOND, signal }).then(
      (output) => keys.parse(parseJson(output)).some(({ key }) => key === COMMENT_EVENT),
      () => undefined,
    );
    if (!this.#isListed) this.problem = NOT_LISTED;
    for (let failures = 1; this.#isListed && !signal.aborted; failures++) {
      const startedAt = Date.now();
      const { kind, problem } = await consume(this.options, COMMENT_EVENT, (news) => this.#take(news), signal);
      if (Date.now() - startedAt > HEALTHY_MS) failures = 1;
      if (!signal.aborted && kind !== "passing" && problem !== this.problem) {
        this.problem = problem;
        log.warn({ problem }, "comments are not heard");
      }
      await pause(backoffMs(failures, kind === "passing" ? RESTART : AWAIT_SUBSCRIPTION, Math.random()), signal);
    }
  }

  #take(news: Report): void {
    const { onComment, onSpent, log } = this.options;
    const comment = news.type === "event" && commentLine.safeParse(news.value).data;
    if (comment) onComment(comment);
    else if (news.type === "ready") this.problem = undefined;
    else if (news.type === "checked") onSpent(1);
    else if (news.type === "event" || news.type === "skipped" || news.type === "dropped")
      log.warn({ why: news.type === "event" ? "not a comment event" : news.type }, "lost a comment's event");
  }
}
