import type { LiveSettings } from "../../config/live-settings.ts";
import type { Person } from "../../core/access.ts";
import type { Channel } from "../../core/channel.ts";
import { messageOf } from "../../core/errors.ts";
import type { Log } from "../../core/log.ts";
import type { Economy } from "../../core/quota.ts";
import type { Accepted } from "../../store/inbox.ts";
import type { Store } from "../../store/store.ts";
import type { Composer } from "../delivery/composer.ts";
import type { Courier } from "../delivery/courier.ts";
import type { Errand } from "../errand.ts";
import type { Feed } from "../feed.ts";
import { Reply } from "./reply.ts";
import { Turn } from "./turn.ts";
import type { Workshop } from "./work.ts";

export interface TurnsOptions {
  store: Store;
  settings: LiveSettings;
  channel: Channel;
  composer: Composer;
  courier: Courier;
  feed: Feed;
  workshop: Workshop;
  meter: { economy: Economy };
  log: Log;
  signal: AbortSignal;
}

/** Begins turns, each under its chat's settings of the moment. */
export class Turns {
  constructor(private readonly options: TurnsOptions) {}

  begin(rows: Accepted[], starter: Person, errand?: Errand): Turn {
    const { store, settings, workshop, meter } = this.options;
    const { conversation, message } = rows[0] as Accepted;
    const { reply: style } = settings.in(message.chatId);
    return store.db.transaction(() => {
      const reply =
        errand?.outlet ?? new Reply(message, { ...this.options, outbox: store.outbox, style, economy: meter.economy });
      const turn = new Turn(rows, starter, {
        ...this.options,
        reply,
        tell: (event) => this.options.feed.tell(conversation, event),
        silenceMinutes: (): number => (errand ? 0 : settings.in(message.chatId).timeoutMinutes),
        work: (attempt) => workshop.work(attempt, errand),
      });
      if (errand) errand.signal.addEventListener("abort", () => turn.stop());
      else if (turn.card === undefined) this.acknowledge(rows.at(-1) as Accepted);
      return turn;
    });
  }

  /** A reaction, where no card shows that the message has been heard. */
  acknowledge({ message }: Accepted): void {
    const { settings, channel, meter, log, signal } = this.options;
    if (message.pressedOn || meter.economy === "minimal") return;
    channel
      .react(message.id, settings.in(message.chatId).reply.emoji, signal)
      .catch((error) => log.warn({ message: message.id, error: messageOf(error) }, "cannot react"));
  }
}
