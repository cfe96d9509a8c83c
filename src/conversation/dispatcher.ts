import { setMaxListeners } from "node:events";
import pLimit from "p-limit";
import type { Part } from "../core/channel.ts";
import { messageOf } from "../core/errors.ts";
import type { Log } from "../core/log.ts";
import { replyDestination } from "../core/message.ts";
import type { Phrases } from "../core/phrases.ts";
import type { Accepted } from "../store/inbox.ts";
import type { Store } from "../store/store.ts";
import type { Composer } from "./composer.ts";
import type { Courier } from "./courier.ts";
import { Lanes } from "./lanes.ts";
import type { Turn } from "./turn.ts";

export interface DispatcherOptions {
  store: Store;
  turn: Turn;
  composer: Composer;
  courier: Courier;
  concurrency: number;
  say: Phrases;
  log: Log;
  /** Stops the running turns. They are left as a crash would leave them, for `resume` to settle. */
  signal: AbortSignal;
  onError(error: unknown): void;
}

/** Empties the inbox: one turn at a time in each conversation, and exactly one outcome for each message. */
export class Dispatcher {
  readonly #lanes: Lanes;

  constructor(private readonly options: DispatcherOptions) {
    const limit = pLimit(options.concurrency);
    this.#lanes = new Lanes((conversation) => limit(() => this.#runNext(conversation)), options.onError);
  }

  /** Picks up what an earlier resident left. A turn that may have had side effects is never repeated silently. */
  resume(): void {
    const { store, composer, say } = this.options;
    for (const row of store.inbox.inState("running")) {
      if (row.acted) this.#finish(row, composer.text(`⚠️ ${say.interrupted}`));
      else store.inbox.setState(row.id, "waiting");
    }
    for (const conversation of store.inbox.unfinishedConversations()) this.wake(conversation);
  }

  wake(conversation: string): void {
    this.#lanes.wake(conversation);
  }

  idle(): Promise<void> {
    return this.#lanes.idle();
  }

  async #runNext(conversation: string): Promise<boolean> {
    const { store, turn, composer, say, signal, log } = this.options;
    const row = signal.aborted ? undefined : store.inbox.next(conversation);
    if (!row) return false;
    store.inbox.setState(row.id, "running");
    const outcome = await withOwnSignal(signal, (own) => turn(row, own)).catch((error) => {
      log.error({ message: row.message.id, err: error }, "turn crashed");
      return composer.text(`⚠️ ${say.failed(messageOf(error))}`);
    });
    if (outcome) this.#finish(row, outcome);
    return true;
  }

  /** One transaction, so that a crash leaves either an unfinished turn or its whole outcome. */
  #finish({ id, message }: Accepted, outcome: Part[]): void {
    const { store, courier, log } = this.options;
    const to = replyDestination(message);
    const outbox = store.db.transaction(() => {
      store.inbox.setState(id, "done");
      return courier.post(to, outcome, to);
    });
    log.info({ message: message.id, outbox }, "answered");
  }
}

/** Libraries leave listeners on the signals they are given; on the resident's own they would pile up for ever. */
async function withOwnSignal<Result>(
  parent: AbortSignal,
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const own = new AbortController();
  const abort = (): void => own.abort();
  setMaxListeners(0, own.signal);
  parent.addEventListener("abort", abort);
  try {
    return await work(own.signal);
  } finally {
    parent.removeEventListener("abort", abort);
  }
}
