import pLimit from "p-limit";
import pRetry from "p-retry";
import type { Settings } from "../../config/settings.ts";
import { backoffMs } from "../../core/backoff.ts";
import { CallError, isPassing, type Reader } from "../../core/channel.ts";
import type { Log } from "../../core/log.ts";
import { type Incoming, isDocument, type Posted } from "../../core/message.ts";
import { DAY, HOUR, MINUTE, pause, SECOND } from "../../core/time.ts";
import type { Cursor } from "../../store/cursors.ts";
import type { Accepted } from "../../store/inbox.ts";
import { ROWS_KEPT_MS, type Store } from "../../store/store.ts";
import { Lanes } from "../lanes.ts";
import { Budget } from "./budget.ts";
import type { Door } from "./door.ts";

/** A message may show up in listings a little after a later one does. */
const OVERLAP_MS = 5 * SECOND;
/** Events can go missing on a healthy connection too, so a live message has its chat checked this often. */
const OVERDUE_MS = 6 * HOUR;
/** How long a turn waits for a listing that keeps failing, and how long later turns then do not. */
const PATIENCE_MS = 30 * SECOND;
/** A connection that keeps dropping must not hold a turn back for ever. */
const MAX_CHECKS_AWAITED = 2;
const SWEEP_RETRY = { firstMs: 2 * SECOND, maxMs: 15 * MINUTE };
const FAILURE_REMEMBERED_MS = 5 * MINUTE;

export interface CatchUpOptions {
  store: Store;
  reader: Reader;
  door: Door;
  limits: Settings["catchUp"];
  log: Log;
  signal: AbortSignal;
  onError(error: unknown): void;
}

/** Finds what was sent while Roost could not hear. Gaps are numbered, and a cursor is due until checked for the last. */
export class CatchUp {
  readonly #firstStart: number;
  readonly #budget: Budget;
  readonly #sweeps: Lanes;
  readonly #checks = new Map<string, Promise<boolean>>();
  #gap: number;
  #gapAt = 0;
  /** Nothing can have been missed by a new profile that has had no trouble yet. */
  #isPristine: boolean;
  #isListening = false;
  #isStarted = false;
  #failedAt = 0;
  #failedSweeps = 0;

  constructor(private readonly options: CatchUpOptions) {
    const { notes } = options.store;
    const firstStart = notes.get<number>("catch-up", "first start");
    this.#isPristine = firstStart === undefined;
    this.#firstStart = firstStart ?? Date.now();
    this.#gap = notes.get("catch-up", "gap") ?? 0;
    this.#budget = new Budget(notes, options.limits.dailyCalls);
    this.#sweeps = new Lanes(() => this.#sweep(), options.onError);
    if (this.#isPristine) notes.set("catch-up", "first start", this.#firstStart);
    else this.noteGap();
  }

  /** Not before the owner is known, or what it finds could only be held. */
  start(): void {
    this.#isStarted = true;
    this.#sweeps.wake("all");
  }

  noteConnection(isListening: boolean): void {
    this.#isListening = isListening;
    if (isListening && !this.#isPristine) this.noteGap();
    this.#isPristine = false;
  }

  noteGap(): void {
    this.#gapAt = Date.now();
    this.options.store.notes.set("catch-up", "gap", ++this.#gap);
    this.#sweeps.wake("all");
  }

  /** From its first accepted message on, a chat or thread is known. */
  watch({ chatId, threadId, chatType, sentAt, pressedOn, opensThread }: Incoming): void {
    const { store, limits } = this.options;
    const position = Math.max(this.#firstStart, Date.now() - limits.maxAgeHours * HOUR);
    if (pressedOn || isDocument(chatId)) return;
    store.cursors.watch({ chatId, chatType }, position, sentAt);
    // Nothing can have been missed in a thread that has begun just now, and since the last gap.
    const checkedGap = opensThread && sentAt > Math.max(this.#gapAt, Date.now() - MINUTE) ? this.#gap : 0;
    if (threadId) store.cursors.watch({ chatId, threadId, chatType }, position, sentAt, checkedGap);
  }

  /** Resolves once whatever was sent before this message, and can be found, is in the inbox too. */
  async cleared({ conversation, message }: Accepted): Promise<void> {
    for (const name of new Set([message.chatId, conversation])) {
      // A gap may open during a check, as one does at every start.
      for (let checks = 0; checks < MAX_CHECKS_AWAITED && this.#isAwaited(name); checks++) await this.#check(name);
      const checkedAt = this.options.store.cursors.get(name)?.checkedAt ?? Date.now();
      if (Date.now() - checkedAt > OVERDUE_MS) this.#check(name).catch(this.options.onError);
    }
  }

  /** Whether `cleared` has nothing to wait for. */
  isClear({ conversation, message }: Accepted): boolean {
    return ![message.chatId, conversation].some((name) => this.#isAwaited(name));
  }

  get dueCount(): number {
    return this.options.store.cursors.countDue(this.#gap);
  }

  #isAwaited(conversation: string): boolean {
    if (Date.now() - this.#failedAt < FAILURE_REMEMBERED_MS) return false;
    return this.#isDue(conversation) && !this.options.store.cursors.get(conversation)?.problem;
  }

  #isDue(conversation: string): boolean {
    return (this.options.store.cursors.get(conversation)?.checkedGap ?? this.#gap) < this.#gap;
  }

  /** A few at a time, so that gaps in quick succession neither repeat the work nor starve the second most active. */
  async #sweep(): Promise<boolean> {
    const { store, limits, signal } = this.options;
    const mayGoOn = (): boolean => this.#isStarted && this.#isListening && limits.dailyCalls > 0 && !signal.aborted;
    const due = mayGoOn() ? store.cursors.due(this.#gap, 10) : [];
    if (due.length === 0) return false;
    const results = await pLimit(this.#budget.callsLeft >= due.length ? 4 : 1).map(due, async ({ conversation }) => {
      while (mayGoOn() && this.#budget.waitMs > 0) await pause(Math.min(MINUTE, this.#budget.waitMs), signal);
      return !mayGoOn() || !this.#isDue(conversation) || this.#check(conversation);
    });
    this.#failedSweeps = results.includes(false) ? this.#failedSweeps + 1 : 0;
    if (this.#failedSweeps > 0) await pause(backoffMs(this.#failedSweeps, SWEEP_RETRY, Math.random()), signal);
    return true;
  }

  /** Says whether it came to a conclusion. One that has begun runs to its end, and the budget repays that later. */
  #check(conversation: string): Promise<boolean> {
    const check =
      this.#checks.get(conversation) ?? this.#list(conversation).finally(() => this.#checks.delete(conversation));
    this.#checks.set(conversation, check);
    return check;
  }

  async #list(conversation: string): Promise<boolean> {
    const { store, log, signal } = this.options;
    const cursor = store.cursors.get(conversation) as Cursor;
    const gap = this.#gap;
    try {
      await this.#readFrom(cursor);
      store.cursors.markChecked(conversation, gap);
      return true;
    } catch (error) {
      if (signal.aborted) return false;
      if (!(error instanceof CallError)) throw error;
      // What is wrong with the app as a whole says nothing about this chat.
      const isFinal = !isPassing(error) && error.kind !== "quota" && error.kind !== "setup";
      if (error.message !== cursor.problem) log.warn({ conversation, error: error.message }, "cannot catch up");
      if (isFinal) store.cursors.markChecked(conversation, gap, error.message);
      else this.#failedAt = Date.now();
      return isFinal;
    }
  }

  /** A chat is read forwards, a page at a time. A thread takes no time range, so it is read backwards, then turned. */
  async #readFrom(cursor: Cursor): Promise<void> {
    const { reader, signal } = this.options;
    const { chatId, threadId } = cursor;
    const since = Math.max(cursor.position, Date.now() - ROWS_KEPT_MS + DAY);
    const found: Posted[] = [];
    let page: string | undefined;
    do {
      const listing = { chatId, threadId, since, newestFirst: threadId !== undefined, pageSize: 50, page };
      const { messages, next } = await pRetry(() => reader.listMessages(listing, signal), {
        retries: Number.POSITIVE_INFINITY,
        maxRetryTime: PATIENCE_MS,
        minTimeout: 200,
        randomize: true,
        shouldRetry: ({ error }) => isPassing(error),
        signal,
      });
      found.push(...messages.filter(({ sentAt }) => sentAt >= since));
      page = threadId && messages.some(({ sentAt }) => sentAt < since) ? undefined : next;
      const foundWork = (!threadId || !page) && this.#admit(threadId ? found.reverse() : found.splice(0), cursor);
      // The budget is against listing in vain. A large backlog must not use it up, and leave other chats to go stale.
      if (!foundWork) this.#budget.spend();
    } while (page);
  }

  /** Says whether any of them was new work. */
  #admit(messages: Posted[], { conversation, chatId, chatType, position }: Cursor): boolean {
    const { store, door } = this.options;
    const unknown = messages.filter(({ id }) => !store.inbox.has(id));
    store.db.transaction(() => {
      for (const { threadId, sentAt } of messages) {
        // A chat's listing shows only the roots of threads.
        if (threadId) store.cursors.watch({ chatId, threadId, chatType }, position, sentAt);
        store.cursors.advance(conversation, sentAt - OVERLAP_MS);
      }
      door.admit(unknown.map((message) => ({ ...message, chatType })));
    });
    this.#sweeps.wake("all");
    return unknown.some(({ id }) => store.inbox.has(id));
  }
}
