import * as z from "zod";
import { parseJson } from "../../core/text.ts";
import { SECOND } from "../../core/time.ts";
import type { LarkCli } from "../cli/program.ts";
import { COMMENT_EVENT, commentLine } from "../comments/event.ts";
import { listOf } from "../inbound/shapes.ts";
import type { Report } from "./consumer.ts";
import { SideConsumer } from "./side-consumer.ts";

const NOT_LISTED = 'this lark-cli has no event for comments. Set `events` to "socket", which needs the app\'s secret';

const keys = listOf(z.object({ key: z.string() }));

/** Hears comments through an `event consume` child of their own, if this lark-cli lists their event. */
export class CliComments extends SideConsumer {
  protected readonly key = COMMENT_EVENT;
  protected readonly warning = "comments are not heard";
  #isListed: boolean | undefined;

  override async hear(signal: AbortSignal): Promise<void> {
    this.#isListed ??= await listsComments(this.options.cli, signal);
    if (this.#isListed) await super.hear(signal);
    else this.problem = NOT_LISTED;
  }

  protected take(news: Report): void {
    const comment = news.type === "event" && commentLine.safeParse(news.value).data;
    if (comment) this.source.emit("messages", [comment]);
    else if (news.type === "checked") this.source.emit("spent", 1);
    else if (news.type === "event" || news.type === "skipped" || news.type === "dropped")
      this.options.log.warn(
        { why: news.type === "event" ? "not a comment event" : news.type },
        "lost a comment's event",
      );
  }
}

/** Resolves to nothing if lark-cli does not say. */
export function listsComments(cli: LarkCli, signal?: AbortSignal): Promise<boolean | undefined> {
  return cli.run(["event", "list", "--json"], { timeoutMs: 20 * SECOND, signal }).then(
    (output) => keys.parse(parseJson(output)).some(({ key }) => key === COMMENT_EVENT),
    () => undefined,
  );
}
