import { EventEmitter, setMaxListeners } from "node:events";
import { rmSync } from "node:fs";
import { type CallError, type CardAddress, type Channel, isPassing, type Part, type View } from "../../core/channel.ts";
import { afterFailedSend, afterFailedUpdate, type NextStep, simpler, type Update } from "../../core/delivery.ts";
import type { Log } from "../../core/log.ts";
import { code } from "../../core/markdown.ts";
import { conversationOf, type Destination } from "../../core/message.ts";
import { isTerminal } from "../../core/terminal.ts";
import { pause, SECOND } from "../../core/time.ts";
import type { Words } from "../../core/words.ts";
import type { Entry, Outgoing } from "../../store/outbox.ts";
import type { Store } from "../../store/store.ts";
import type { Feed } from "../feed.ts";
import { Lanes } from "../lanes.ts";
import { Attempts } from "./attempts.ts";
import type { Composer, Speech } from "./composer.ts";

const PATIENCE_MS = 30 * SECOND;
const SEE_BELOW: Words = { en: "See the next message.", zh: "请看下一条消息。" };

/** `since` is when the attempt that succeeded began. */
export type Receipt =
  { state: "sent"; since: number } | { state: "delayed" | "failed"; reason: string; mayPassSoon?: boolean };

export interface Posting extends Pick<Outgoing, "reportTo" | "openFor"> {
  /** A terminal has already shown this in its own way. */
  isShownLive?: boolean;
}

export interface Waiting extends Pick<Outgoing, "reportTo"> {
  /** Goes on waiting through a rate limit or a dropped call. */
  isPatient?: boolean;
}

export interface CourierOptions {
  store: Store;
  channel: Channel;
  composer: Composer;
  feed: Feed;
  log: Log;
  /** Ends delivery. What is pending stays in the outbox. */
  signal: AbortSignal;
  onError(error: unknown): void;
}

/**
 * Empties the outbox, keeping the order within each conversation. Posting joins the caller's transaction, and
 * `finished` is emitted inside the one that ends an entry.
 */
export class Courier extends EventEmitter<{ finished: [id: number, problem?: string] }> {
  readonly #lanes: Lanes;
  readonly #attempts: Attempts;
  /** Emits a `Receipt` under a conversation's name, with the id of the entry that it is about. */
  readonly #receipts = new EventEmitter<Record<string, [id: number, receipt: Receipt]>>().setMaxListeners(0);

  /** Cuts short the waits between attempts. */
  #waits = new AbortController();

  constructor(private readonly options: CourierOptions) {
    super();
    options.signal.addEventListener("abort", () => this.#waits.abort());
    this.#lanes = new Lanes((conversation) => this.#deliverNext(conversation), options.onError);
    this.#attempts = new Attempts(options.store.db, options.store.outbox, options.channel, options.signal);
  }

  resume(): void {
    const { outbox } = this.options.store;
    outbox.doubtFirstEntries();
    for (const conversation of outbox.pendingConversations()) this.#lanes.wake(conversation);
  }

  /** For when the network is back, or the machine has slept through the wait. */
  tryAgainNow(): void {
    this.#waits.abort();
    this.#waits = new AbortController();
  }

  say(to: Destination, speech: Speech): number[] {
    return this.post(to, this.options.composer.say(to.id, speech), { reportTo: to });
  }

  /** Returns the entries' ids. With `openFor`, the first is a card that will be closed later. */
  post(to: Destination, parts: Part[], { reportTo, openFor, isShownLive }: Posting = {}): number[] {
    const { db, outbox } = this.options.store;
    for (const part of parts) {
      const isNew = !openFor && !(isShownLive && part.kind === "text");
      if (isNew) this.options.feed.tell(conversationOf(to), { type: "posted", part });
    }
    if (isTerminal(to.id)) return [];
    this.#lanes.wake(conversationOf(to));
    return db.transaction(() =>
      parts.map((parcel, index) => outbox.add({ to, parcel, reportTo, openFor: index === 0 ? openFor : undefined })),
    );
  }

  /** Posts the parts, and resolves when all are sent, one has failed, or their conversation is held up. */
  postAndWait(to: Destination, parts: Part[], { reportTo, isPatient }: Waiting): Promise<Receipt & { ids: number[] }> {
    const ids = this.post(to, parts, { reportTo });
    if (isTerminal(to.id)) return Promise.resolve({ state: "sent", since: Date.now(), ids });
    return new Promise((resolve) => {
      let latest: Receipt = { state: "delayed", reason: "Feishu is slow" };
      const settle = (receipt: Receipt): void => {
        clearTimeout(timer);
        unwatch();
        resolve({ ...receipt, ids });
      };
      const timer = setTimeout(() => settle(latest), PATIENCE_MS);
      const unwatch = this.watch(to, (id, receipt) => {
        if (isPatient && receipt.state === "delayed" && receipt.mayPassSoon) latest = receipt;
        else if (receipt.state === "delayed" || (receipt.state === "sent" ? id === ids.at(-1) : ids.includes(id)))
          settle(receipt);
      });
    });
  }

  /** Reports each entry of the conversation, until the returned function is called. */
  watch(to: Destination, listener: (id: number, receipt: Receipt) => void): () => void {
    this.#receipts.on(conversationOf(to), listener);
    return (): void => void this.#receipts.off(conversationOf(to), listener);
  }

  /** Gives a card its last state. The view must have come from the composer. */
  close(card: number, view: View, isEssential: boolean): void {
    const { db, outbox } = this.options.store;
    const { to } = outbox.get(card) ?? {};
    // A terminal has no cards.
    if (!to) return;
    const parcel: Update = { kind: "update", card, view, isEssential };
    const id = db.transaction(() => {
      outbox.close(card);
      return outbox.add({ to, parcel, reportTo: isEssential ? to : undefined });
    });
    // Once the caller's transaction has been committed.
    queueMicrotask(() => this.#attempts.giveHeadStart(id, parcel));
    this.#lanes.wake(conversationOf(to));
  }

  /** Tidies a card whose outcome is told elsewhere. */
  dismiss(card: Entry, words: Words): void {
    this.close(card.id, this.options.composer.say(card.to.id, words)[0].view, false);
  }

  addressOf(card: number): CardAddress | undefined {
    return this.#attempts.addressOf(card);
  }

  /** Stored, because a patched message no longer shows its entity: a write to that would pass unseen. */
  patchFromNowOn(card: number): void {
    const { outbox } = this.options.store;
    const parcel = outbox.get(card)?.parcel;
    if (parcel?.kind === "text") outbox.revise(card, { kind: "text", view: parcel.view, form: "card" });
  }

  idle(): Promise<void> {
    return this.#lanes.idle();
  }

  async #deliverNext(conversation: string): Promise<boolean> {
    const { store, signal } = this.options;
    const entry = signal.aborted ? undefined : store.outbox.next(conversation);
    if (!entry) return false;
    const error = await this.#deliver(entry);
    if (error && !signal.aborted) await this.#take(this.#nextStep(entry, error), entry, error);
    return true;
  }

  /** Returns what went wrong, if anything. */
  async #deliver(entry: Entry): Promise<CallError | undefined> {
    const { store, log } = this.options;
    const { id, conversation, parcel } = entry;
    const since = Date.now();
    const result = await this.#attempts.make(entry);
    if (result.error) {
      store.outbox.recordFailure(id, result.error.kind === "transient");
      log.warn(
        { message: entry.to.cause, outbox: id, kind: result.error.kind, error: result.error.message },
        "send failed",
      );
      return result.error;
    }
    store.db.transaction(() => {
      store.outbox.finish(id, "sent", result.messageId);
      this.emit("finished", id);
      // The platform cannot be relied on to give back a card's final text, and someone may quote it.
      if (parcel.kind === "update") store.outbox.revise(parcel.card, { kind: "text", view: parcel.view, form: "card" });
    });
    log.info(
      { message: entry.to.cause, outbox: id, conversation, kind: parcel.kind, receipt: result.messageId },
      "sent",
    );
    this.#receipts.emit(conversation, id, { state: "sent", since });
    if ("path" in parcel) rmSync(parcel.path, { force: true });
    return undefined;
  }

  #nextStep({ to, parcel, failures }: Entry, error: CallError): NextStep {
    if (parcel.kind !== "update") return afterFailedSend({ to, parcel, failures: failures + 1 }, error, Math.random());
    const wasEntity = this.addressOf(parcel.card)?.handle !== undefined;
    return afterFailedUpdate({ to, parcel, failures: failures + 1 }, wasEntity, error, Math.random());
  }

  async #take(step: NextStep, entry: Entry, error: CallError): Promise<void> {
    const { store, composer } = this.options;
    const { id, to, parcel } = entry;
    switch (step.action) {
      case "retry":
        return this.#wait(step, entry, error);
      case "replace":
        return store.outbox.replace(id, step.to, step.parcel);
      case "divert": {
        const footer = notInDocument(error)[composer.languageOf(step.to.id)];
        return store.outbox.replace(id, step.to, { ...step.parcel, view: { ...step.parcel.view, footer } });
      }
      case "revise":
        return store.outbox.revise(id, step.parcel);
      case "attach":
        return store.outbox.replace(id, to, composer.document(step.markdown));
      case "patch":
        return this.patchFromNowOn((parcel as Update).card);
      case "send-anew":
        return store.db.transaction(() => {
          store.outbox.replace(id, to, step.parcel);
          this.dismiss(store.outbox.get((parcel as Update).card) as Entry, SEE_BELOW);
        });
      case "give-up":
        return this.#giveUp(entry, error);
    }
  }

  async #wait(
    { afterMs, mayBeOvertaken }: NextStep & { action: "retry" },
    entry: Entry,
    error: CallError,
  ): Promise<void> {
    const { store, signal } = this.options;
    const { id, conversation, to, parcel } = entry;
    if (parcel.kind === "update" && !parcel.isEssential && conversation === conversationOf(to))
      return this.#lanes.wake(store.outbox.setAside(id));
    const behind = mayBeOvertaken && !to.commenter && store.outbox.behind(entry);
    if (behind && parcel.kind !== "update" && !(await this.#deliver(behind))) {
      const step = simpler(to, parcel);
      return this.#take(step.action === "replace" ? { ...step, action: "revise" } : step, entry, error);
    }
    this.#receipts.emit(conversation, id, { state: "delayed", reason: error.message, mayPassSoon: isPassing(error) });
    setMaxListeners(0, this.#waits.signal);
    if (!signal.aborted) await pause(afterMs, this.#waits.signal);
  }

  #giveUp({ id, conversation, parcel, reportTo }: Entry, error: CallError): void {
    const { store, composer } = this.options;
    const words = undelivered("name" in parcel ? parcel.name : undefined, error);
    store.db.transaction(() => {
      store.outbox.finish(id, "failed");
      this.emit("finished", id, error.message);
      if (reportTo) this.post(reportTo, composer.say(reportTo.id, words));
    });
    this.#receipts.emit(conversation, id, { state: "failed", reason: error.message });
  }
}

function notInDocument({ message }: CallError): Words {
  return {
    en: `This answers your comment in a document, where I could not post it: ${message}`,
    zh: `这是对你在文档中评论的回答，未能发在评论里：${message}`,
  };
}

function undelivered(name: string | undefined, { kind, message }: CallError): Words {
  if (kind === "audit")
    return { en: "⚠️ Your organisation's content filter blocked my reply.", zh: "⚠️ 我的回复被企业的内容审核拦截了。" };
  return {
    en: `⚠️ I could not deliver ${name ? code(name) : "a message"}: ${message}`,
    zh: `⚠️ ${name ? `${code(name)} ` : "有一条消息"}未能送达：${message}`,
  };
}
