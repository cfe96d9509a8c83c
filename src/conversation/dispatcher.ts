import type { LiveSettings } from "../config/live-settings.ts";
import { type Person, ranksAs } from "../core/access.ts";
import type { Log } from "../core/log.ts";
import { replyDestination } from "../core/message.ts";
import { isTerminal } from "../core/terminal.ts";
import { HOUR } from "../core/time.ts";
import type { Accepted } from "../store/inbox.ts";
import type { Store } from "../store/store.ts";
import { type CommandReply, HANDED_ON } from "./commands/command.ts";
import type { Commands } from "./commands/commands.ts";
import type { Speech } from "./delivery/composer.ts";
import type { Courier } from "./delivery/courier.ts";
import type { Errand, Errands } from "./errand.ts";
import type { Feed } from "./feed.ts";
import type { CatchUp } from "./intake/catch-up.ts";
import { Lanes } from "./lanes.ts";
import { ACCESS_GONE, CUT_OFF, interrupted, tooOld } from "./notices.ts";
import type { People } from "./people.ts";
import { Seats } from "./seats.ts";
import { ENDINGS } from "./turn/presentation.ts";
import { MAX_BURST, type Turn } from "./turn/turn.ts";
import type { Turns } from "./turn/turns.ts";

/** A message that has been there at this many deaths in a row may be their cause. */
const MAX_STARTS = 6;
/** Reactions cost calls, and a few say enough. */
const MAX_SHOWN_WAITING = 5;

/** What occupies a conversation: a turn, or a slow command that has its place in the queue. */
export type Occupant = Pick<Turn, "starter" | "rows" | "card" | "offer" | "stop"> & Partial<Pick<Turn, "withdraw">>;

export interface DispatcherOptions {
  store: Store;
  settings: LiveSettings;
  people: People;
  commands: Commands;
  courier: Courier;
  turns: Turns;
  errands: Errands;
  catchUp: CatchUp;
  feed: Feed;
  log: Log;
  /** Ends all work. Turns are left as a crash would leave them, for `start` to settle. */
  signal: AbortSignal;
  onError(error: unknown): void;
}

/** Empties the inbox: one turn at a time in each conversation, and exactly one outcome for each message. */
export class Dispatcher {
  readonly #inOrder: Lanes;
  readonly #urgent: Lanes;
  readonly #seats: Seats;
  readonly #running = new Map<string, Occupant>();
  readonly #slowCommands = new Set<Promise<void>>();
  #isClosing = false;

  constructor(private readonly options: DispatcherOptions) {
    this.#inOrder = new Lanes((conversation) => this.#runNext(conversation), options.onError);
    this.#urgent = new Lanes((conversation) => this.#runUrgent(conversation), options.onError);
    this.#seats = new Seats(() => options.settings.in().concurrency);
  }

  /**
   * Picks up what an earlier resident left; call it before anything is accepted, and once the owner is known. A turn
   * that may have had side effects is never repeated silently. A terminal's conversation is left to whoever holds it.
   */
  start(): void {
    const { inbox } = this.options.store;
    const running = inbox.inState("running").filter(({ conversation }) => !isTerminal(conversation));
    for (const turnId of new Set(running.map((row) => row.turnId))) {
      const rows = running.filter((row) => row.turnId === turnId);
      if (rows.every(({ acted, starts }) => !acted && starts < MAX_STARTS)) inbox.putBack(rows);
      else if (rows[0]?.message.errand) this.options.errands.interrupted(rows[0]);
      else this.#conclude(rows, interrupted(rows));
    }
    this.wakeAll();
    // Its message may have been recalled.
    for (const { conversation } of this.options.store.outbox.openCards("turn")) this.wake(conversation);
  }

  /** Takes note of a row that has just joined the inbox. With `steer`, it is meant for its sender's running turn. */
  hear(row: Accepted, steer: boolean = false): void {
    const { store, settings, people, commands, turns, catchUp, signal } = this.options;
    const { conversation, message, command } = row;
    const turn = this.#running.get(conversation);
    const role = people.roleOf(message);
    this.wake(conversation);
    if (!role || this.#isStale(row) || (command && commands.timing(command) === "now")) return;
    const by = { id: message.senderId, role };
    const interrupts = turn && commands.interrupts(row, by, signal) && this.stopTurn(row, by);
    if (interrupts && store.inbox.queue(conversation, "waiting", 1)[0]?.id === row.id) return;
    // After a gap it must not overtake what is still to be found, unless its sender asks for that.
    const mayJoin = !command && turn && (steer || catchUp.isClear(row));
    if (mayJoin && turn.offer(row, steer || settings.in(message.chatId).midRun === "steer")) return;
    const isHeldUp = turn !== undefined || this.#seats.isFull;
    if (isHeldUp && store.inbox.queue(conversation, "waiting", MAX_SHOWN_WAITING).some(({ id }) => id === row.id))
      turns.acknowledge(row);
  }

  wake(conversation: string): void {
    this.#urgent.wake(conversation);
    this.#inOrder.wake(conversation);
  }

  wakeAll(): void {
    for (const conversation of this.options.store.inbox.unfinishedConversations())
      if (!isTerminal(conversation)) this.wake(conversation);
  }

  turnIn(conversation: string): Occupant | undefined {
    return this.#running.get(conversation);
  }

  /** Returns what was stopped. A command that arrives late is not about a turn that began after it was sent. */
  stopTurn({ conversation, dueAt }: Accepted, by: Person): Occupant | undefined {
    const turn = this.#running.get(conversation);
    if (!turn || !mayCancel(by, turn.starter.id) || turn.rows.every((row) => row.dueAt > dueAt)) return undefined;
    turn.stop();
    return turn;
  }

  /** Drops what waits and was sent before the command. The command's reply must be their outcome. */
  dropWaiting({ conversation, dueAt }: Accepted, by: Person): Accepted[] {
    const { inbox } = this.options.store;
    const rows = inbox
      .queue(conversation, "waiting")
      .filter((row) => row.dueAt <= dueAt && mayCancel(by, row.message.senderId));
    inbox.finish(rows);
    return rows;
  }

  /** What waits is left for the next resident. */
  beginNoMore(): void {
    this.#isClosing = true;
  }

  async idle(): Promise<void> {
    await this.#urgent.idle();
    await Promise.all(this.#slowCommands);
    await this.#inOrder.idle();
  }

  async #runUrgent(conversation: string): Promise<boolean> {
    const { store, signal, onError } = this.options;
    const [row] = signal.aborted ? [] : store.inbox.queue(conversation, "urgent", 1);
    if (!row) return false;
    if (this.#isStale(row)) {
      store.inbox.putBack([row]);
      this.#inOrder.wake(conversation);
      return true;
    }
    // The lane does not wait, or a `/stop` would be stuck behind a command that waits for Feishu.
    const running: Promise<void> | undefined = this.#runCommand(row, signal)
      ?.catch(onError)
      .finally(() => running && this.#slowCommands.delete(running));
    if (running) this.#slowCommands.add(running);
    this.#seats.fill();
    return true;
  }

  async #runNext(conversation: string): Promise<boolean> {
    const { store, errands, catchUp, signal } = this.options;
    const queue = (limit?: number): Accepted[] =>
      signal.aborted || this.#isClosing ? [] : store.inbox.queue(conversation, "waiting", limit);
    const [known] = queue(1);
    if (!known) {
      if (!signal.aborted && !this.#isClosing) this.#dismissCard(conversation);
      return false;
    }
    if (known.message.errand) {
      await errands.attend(queue, (row, errand) => this.#runTurn([row], errand));
      return true;
    }
    await catchUp.cleared(known);
    // What was found may have to wait for the bot's id. Its review wakes this lane.
    if (store.inbox.queue(conversation, "held", 1).some(({ dueAt }) => dueAt < known.dueAt)) return false;

    // A gap that has opened meanwhile may hide messages between this one and later ones.
    const waiting = (limit?: number): Accepted[] =>
      catchUp.isClear(known) ? queue(limit) : queue(limit).filter(({ dueAt }) => dueAt <= known.dueAt);
    const [first] = waiting(1);
    if (first && this.#isStale(first)) {
      const stale = waiting().filter((row) => this.#isStale(row));
      this.#conclude(stale, tooOld(stale, this.options.settings.configured.catchUp.maxAgeHours));
    } else if (first?.command) await this.#runInOrder(first);
    else if (first) await this.#seats.during(first.message.chatId, () => this.#runTurn(burstOf(waiting(MAX_BURST))));
    return true;
  }

  async #runTurn(rows: Accepted[], errand?: Errand): Promise<void> {
    const { people, turns, feed, log } = this.options;
    const [first] = rows;
    if (!first) return;
    const role = people.roleOf(first.message);
    if (!role) return this.#conclude(rows, ACCESS_GONE);

    const turn = turns.begin(rows, { id: first.message.senderId, role }, errand);
    this.#running.set(first.conversation, turn);
    const isFinished = await turn.perform().finally(() => this.#running.delete(first.conversation));
    if (isFinished) for (const { message } of turn.rows) log.info({ message: message.id }, "answered");
    if (isFinished) feed.tell(first.conversation, { type: "answered" });
  }

  async #runInOrder(row: Accepted): Promise<void> {
    const { turns, signal } = this.options;
    const own = new AbortController();
    const running = this.#runCommand(row, AbortSignal.any([signal, own.signal]));
    if (!running) return;
    const starter: Person = { id: row.message.senderId, role: "member" };
    this.#running.set(row.conversation, {
      starter,
      rows: [row],
      card: undefined,
      offer: (): boolean => false,
      stop: (): void => own.abort(),
    });
    turns.acknowledge(row);
    await running.finally(() => this.#running.delete(row.conversation));
  }

  /**
   * A command that needs no waiting takes effect in the same transaction as its reply, so a crash cannot repeat it.
   * For any other, returns the wait.
   */
  #runCommand(row: Accepted, cancel: AbortSignal): Promise<void> | undefined {
    const { store, people, commands, signal } = this.options;
    const role = people.roleOf(row.message);
    const finish = (reply: CommandReply): undefined => {
      if (reply !== HANDED_ON && !signal.aborted) this.#finish([row], cancel.aborted ? ENDINGS.stopped : reply);
    };
    return store.db.transaction(() => {
      store.inbox.start([row], row.id);
      const reply = role ? commands.run(row, { id: row.message.senderId, role }, cancel) : ACCESS_GONE;
      return reply instanceof Promise ? reply.then(finish) : finish(reply);
    });
  }

  /** Ends messages without a turn. */
  #conclude(rows: Accepted[], speech: Speech): void {
    this.options.store.db.transaction(() => {
      this.#dismissCard(rows[0]?.conversation ?? "");
      this.#finish(rows, speech);
    });
  }

  #finish(rows: Accepted[], speech: Speech | undefined): void {
    const { store, courier, feed, log } = this.options;
    const { conversation, message } = rows.at(-1) as Accepted;
    store.db.transaction(() => {
      store.inbox.finish(rows);
      if (speech) courier.say(replyDestination(message), speech);
    });
    log.info({ message: message.id }, "answered");
    feed.tell(conversation, { type: "answered" });
  }

  /** A card that a crash left open is used again if its turn runs again, and must not go on spinning otherwise. */
  #dismissCard(conversation: string): void {
    const card = this.options.store.outbox.openTurnCard(conversation);
    if (card) this.options.courier.dismiss(card, CUT_OFF);
  }

  #isStale({ dueAt }: Accepted): boolean {
    return Date.now() - dueAt > this.options.settings.configured.catchUp.maxAgeHours * HOUR;
  }
}

/** One person's messages in a row. Two people's never share a turn. */
function burstOf(waiting: Accepted[]): Accepted[] {
  const end = waiting.findIndex(({ command, message }) => command || message.senderId !== waiting[0]?.message.senderId);
  return end < 0 ? waiting : waiting.slice(0, end);
}

export function mayCancel(by: Person, senderId: string): boolean {
  return by.id === senderId || ranksAs(by.role, "admin");
}
