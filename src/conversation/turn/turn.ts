import { once, setMaxListeners } from "node:events";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { Person } from "../../core/access.ts";
import type { Log } from "../../core/log.ts";
import type { Incoming } from "../../core/message.ts";
import { EMPTY_RUN, foldRun, type RunEnd, type RunEvent, type RunView } from "../../core/run.ts";
import { pause, SECOND } from "../../core/time.ts";
import { type Words, wordsOf } from "../../core/words.ts";
import type { Accepted } from "../../store/inbox.ts";
import type { Store } from "../../store/store.ts";
import type { Sender } from "../../tools/tool.ts";
import type { TurnEvent } from "../feed.ts";
import { Keepsakes } from "../prepare/keepsakes.ts";
import type { Outlet } from "./reply.ts";
import { Watchdog } from "./watchdog.ts";

export const MAX_BURST = 20;
/** An agent that ignores a cancel must not hold its conversation. */
const CANCEL_GRACE_MS = 5 * SECOND;

/** One attempt at a turn, as the agent's side sees it. */
export interface TurnAttempt {
  turnId: number;
  conversation: string;
  starter: Person;
  messages: Incoming[];
  sender: Sender;
  /** The turn waits for a person until the returned function is called. */
  beginWait(): () => void;
  keepsakes: Keepsakes;
  /** Messages that are meant for this turn. `claim` makes them its own, unless it is too late. */
  steered(): { messages: Incoming[]; claim(): boolean };
  onSteered(listener: () => void): void;
  emit(event: RunEvent): void;
  signal: AbortSignal;
}

export interface TurnOptions {
  store: Store;
  work(attempt: TurnAttempt): Promise<void>;
  reply: Outlet;
  /** Hears each attempt, and the one ending. */
  tell(event: TurnEvent): void;
  silenceMinutes(): number;
  log: Log;
  /** Cuts the turn off without an outcome. */
  signal: AbortSignal;
}

/** One person's messages, from the start of the work to its outcome. Create it inside a transaction. */
export class Turn {
  readonly id: number;
  #run: RunView = EMPTY_RUN;
  #attempt = new AbortController();
  /** Why it was ended from outside. */
  #ending: RunEnd | undefined;
  #isOver = false;
  readonly #keepsakes = new Keepsakes();
  #steered: Accepted[] = [];
  #onSteered: (() => void) | undefined;

  constructor(
    public rows: Accepted[],
    readonly starter: Person,
    private readonly options: TurnOptions,
  ) {
    const first = rows[0] as Accepted;
    this.id = first.turnId ?? first.id;
    options.store.inbox.start(rows, this.id);
    options.reply.open();
  }

  /** Its card's entry in the outbox. */
  get card(): number | undefined {
    return this.options.reply.card;
  }

  get #isUntouched(): boolean {
    return this.#run.text === "" && this.#run.steps.length === 0 && this.#run.end === undefined;
  }

  /** Says whether the turn takes the message, by starting again with it or by steering. */
  offer(row: Accepted, steer: boolean): boolean {
    if (this.#isOver || this.#ending || row.message.senderId !== this.starter.id) return false;
    const [next] = this.options.store.inbox.queue(row.conversation, "waiting", 1);
    if (this.#isUntouched && next?.id === row.id && this.rows.length < MAX_BURST) {
      this.#claim([row]);
      this.#attempt.abort();
      return true;
    }
    if (!steer) return false;
    if (!this.#steered.some(({ id }) => id === row.id)) this.#steered.push(row);
    this.#onSteered?.();
    return true;
  }

  stop(): void {
    this.#end({ outcome: "stopped" });
  }

  /** For a recalled message. If nothing has been done yet, the others of its burst go on without it. */
  withdraw(row: Accepted): void {
    const others = this.rows.filter(({ id }) => id !== row.id);
    if (others.length === this.rows.length) return;
    if (others.length > 0 && this.#isUntouched) {
      this.rows = others;
      this.#attempt.abort();
    } else this.stop();
  }

  /** Says whether it came to an outcome. */
  async perform(): Promise<boolean> {
    const { store, reply, silenceMinutes, log, signal } = this.options;
    const cutOff = (): void => this.#attempt.abort();
    const watchdog = new Watchdog(silenceMinutes, (minutes) =>
      this.#end({ outcome: "failed", reason: timedOut(minutes) }),
    );
    signal.addEventListener("abort", cutOff);
    await store.db.flushed();
    // The card's request leaves before the prompt is built.
    await nextTurn();
    let isDue = true;
    while (isDue && !this.#ending && !signal.aborted) {
      await this.#try(watchdog);
      isDue = this.#attempt.signal.aborted;
    }

    this.#isOver = true;
    this.#attempt.abort();
    signal.removeEventListener("abort", cutOff);
    watchdog.dispose();
    this.#keepsakes.dispose();
    const end = this.#ending ?? this.#run.end;
    if (!end) {
      reply.abandon();
      return false;
    }
    if (end.outcome === "failed") log.warn({ message: this.rows[0]?.message.id, error: end.reason.en }, "turn failed");
    // One transaction, so that a crash leaves either an unfinished turn or its whole outcome.
    store.db.transaction(() => {
      store.inbox.finish(this.rows);
      reply.finish({ ...this.#run, end }, this.id);
    });
    this.options.tell({ type: "end", ...end });
    return true;
  }

  async #try(watchdog: Watchdog): Promise<void> {
    const { work, reply, tell } = this.options;
    tell({ type: "start" });
    // A signal for each attempt, since libraries leave listeners on those they are given.
    this.#attempt = new AbortController();
    this.#run = EMPTY_RUN;
    const { signal } = this.#attempt;
    setMaxListeners(0, signal);
    const emit = (event: RunEvent): void => {
      if (signal.aborted) return;
      watchdog.feed();
      this.#run = foldRun(this.#run, event);
      reply.show(this.#run);
      if (event.type !== "end") tell(event);
    };
    const working = work({
      turnId: this.id,
      conversation: (this.rows[0] as Accepted).conversation,
      starter: this.starter,
      messages: this.rows.map(({ message }) => message),
      sender: reply.sender,
      beginWait: () => this.#beginWait(watchdog),
      keepsakes: this.#keepsakes,
      steered: () => this.#takeSteered(signal),
      onSteered: (listener) => {
        this.#onSteered = listener;
      },
      emit,
      signal,
    }).catch((error) => emit({ type: "end", outcome: "failed", reason: wordsOf(error) }));
    const done = new AbortController();
    await Promise.race([working, once(signal, "abort").then(() => pause(CANCEL_GRACE_MS, done.signal))]);
    done.abort();
  }

  #beginWait(watchdog: Watchdog): () => void {
    const endExcuse = watchdog.excuse();
    const show = (): void => this.options.reply.showWaiting(this.#run, watchdog.isExcused);
    show();
    return (): void => {
      endExcuse();
      show();
    };
  }

  #takeSteered(signal: AbortSignal): ReturnType<TurnAttempt["steered"]> {
    const rows = this.#steered.splice(0);
    const claim = (): boolean => {
      const isRecalled = rows.some(({ message }) => !this.options.store.inbox.has(message.id));
      const isInTime = !signal.aborted && this.#run.end === undefined && !isRecalled;
      if (isInTime) this.#claim(rows);
      return isInTime;
    };
    return { messages: rows.map(({ message }) => message), claim };
  }

  #claim(rows: Accepted[]): void {
    this.options.store.inbox.start(rows, this.id);
    this.rows = [...this.rows, ...rows].sort((a, b) => a.dueAt - b.dueAt);
  }

  #end(ending: RunEnd): void {
    if (this.#run.end === undefined) this.#ending ??= ending;
    if (!this.#ending) return;
    this.#attempt.abort();
    this.#keepsakes.dispose();
  }
}

function timedOut(minutes: number): Words {
  return {
    en: `nothing happened for ${minutes} minutes, so I cancelled it. \`/timeout\` changes that limit`,
    zh: `已有 ${minutes} 分钟没有任何动静，我取消了这次任务。可以用 \`/timeout\` 修改时限`,
  };
}
