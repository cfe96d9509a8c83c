import { PRESS_EVENT, pressEvent } from "../cli/event-line.ts";
import type { Report } from "./consumer.ts";
import { SideConsumer } from "./side-consumer.ts";

/** Hears button presses through an `event consume` child of their own. */
export class CliPresses extends SideConsumer {
  protected readonly key = PRESS_EVENT;
  protected readonly warning = "buttons do not work; their typed forms do";

  /** lark-cli reads the app's version and its callbacks, whether or not it then listens. */
  protected override beforeStart(): void {
    this.source.emit("spent", 2);
  }

  protected take(news: Report): void {
    if (news.type === "dropped") this.options.log.warn({ line: news.line }, "lark-cli dropped a button press");
    if (news.type !== "event") return;
    // lark-cli fetches the pressed card each time.
    this.source.emit("spent", 1);
    const { data: press } = pressEvent.safeParse(news.value);
    if (press) this.source.emit("press", press);
  }
}
