import { EventEmitter } from "node:events";
import { rm } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { CallError, type Channel, type Part } from "../core/channel.ts";
import { afterFailedSend } from "../core/delivery.ts";
import { messageOf } from "../core/errors.ts";
import type { Log } from "../core/log.ts";
import { conversationOf, type Destination } from "../core/message.ts";
import type { Phrases } from "../core/phrases.ts";
import type { Outgoing, Pending } from "../store/outbox.ts";
import type { Store } from "../store/store.ts";
import type { Composer } from "./composer.ts";
import { Lanes } from "./lanes.ts";

export type Receipt = { state: "sent" } | { state: "delayed" | "failed"; reason: string };

export interface CourierOptions {
  store: Store;
  channel: Channel;
  composer: Composer;
  say: Phrases;
  log: Log;
  /** Ends delivery. What is pending stays in the outbox. */
  signal: AbortSignal;
  onError(error: unknown): void;
}

/** Empties the outbox, keeping the order within each conversation. */
export class Courier {
  readonly #lanes: Lanes;
  /** Emits a `Receipt` under a conversation's name, with the id of the row that it is about. */
  readonly #receipts = new EventEmitter<Record<string, [id: number, receipt: Receipt]>>().setMaxListeners(0);

  constructor(private readonly options: CourierOptions) {
    this.#lanes = new Lanes((conversation) => this.#deliverNext(conversation), options.onError);
  }

  resume(): void {
    for (const conversation of this.options.store.outbox.pendingConversations()) this.#lanes.wake(conversation);
  }

  /** Stores the parts, as part of the caller's transaction if there is one, and returns their ids. */
  post(to: Destination, parts: Part[], reportTo?: Destination): number[] {
    const { db, outbox } = this.options.store;
    this.#lanes.wake(conversationOf(to));
    return db.transaction(() => parts.map((part) => outbox.add({ to, part, reportTo })));
  }

  /** Posts the parts, and resolves when all are sent, one has failed, or their conversation is held up. */
  postAndWait(to: Destination, parts: Part[], reportTo: Destination, patienceMs: number): Promise<Receipt> {
    const ids = this.post(to, parts, reportTo);
    return new Promise((resolve) => {
      const settle = (receipt: Receipt): void => {
        clearTimeout(timer);
        this.#receipts.off(conversationOf(to), listen);
        resolve(receipt);
      };
      const listen = (id: number, receipt: Receipt): void => {
        if (receipt.state === "delayed" || (receipt.state === "sent" ? id === ids.at(-1) : ids.includes(id)))
          settle(receipt);
      };
      const timer = setTimeout(settle, patienceMs, { state: "delayed", reason: "Feishu is slow" });
      this.#receipts.on(conversationOf(to), listen);
    });
  }

  idle(): Promise<void> {
    return this.#lanes.idle();
  }

  async #deliverNext(conversation: string): Promise<boolean> {
    const { store, signal, log } = this.options;
    const row = signal.aborted ? undefined : store.outbox.next(conversation);
    if (!row) return false;

    const error = await this.#attempt(row);
    if (signal.aborted && error) return false;
    if (!error) {
      store.outbox.finish(row.id, "sent");
      log.info({ outbox: row.id, conversation, kind: row.part.kind }, "sent");
      this.#receipts.emit(conversation, row.id, { state: "sent" });
      if (row.part.kind !== "text") await rm(row.part.path, { force: true });
    } else await this.#recover(row, error, conversation);
    return true;
  }

  /** Returns what went wrong, if anything. */
  async #attempt(row: Pending): Promise<CallError | undefined> {
    const { channel, store, signal } = this.options;
    const asCallError = (error: unknown): CallError =>
      error instanceof CallError ? error : new CallError("content", messageOf(error));
    if (row.part.kind !== "text" && !row.part.uploadKey) {
      const uploadKey = await channel.upload(row.part, signal).catch(asCallError);
      if (uploadKey instanceof CallError) return uploadKey;
      row.part = { ...row.part, uploadKey };
      store.outbox.keepUpload(row.id, row.part);
    }
    return channel.send(row.to, row.part, row.key, signal).then(() => undefined, asCallError);
  }

  async #recover(row: Pending, error: CallError, conversation: string): Promise<void> {
    const { store, composer, signal, log } = this.options;
    const step = afterFailedSend({ ...row, failures: row.failures + 1 }, error, Math.random());
    log.warn({ outbox: row.id, kind: error.kind, error: error.message, next: step.action }, "send failed");
    store.outbox.recordFailure(row.id, error.message);
    switch (step.action) {
      case "retry":
        this.#receipts.emit(conversation, row.id, { state: "delayed", reason: error.message });
        return sleep(step.afterMs, undefined, { signal }).catch(() => undefined);
      case "change":
        return store.outbox.change(row.id, step.to, step.part);
      case "attach":
        return store.outbox.change(row.id, row.to, composer.document(step.markdown));
      case "give-up":
        store.db.transaction(() => {
          store.outbox.finish(row.id, "failed");
          this.#report(row, error);
        });
        this.#receipts.emit(conversation, row.id, { state: "failed", reason: error.message });
    }
  }

  #report({ part, reportTo }: Outgoing, error: CallError): void {
    if (!reportTo) return;
    const { say, composer } = this.options;
    const text =
      error.kind === "audit"
        ? say.blockedByAudit
        : say.undelivered(part.kind === "text" ? undefined : part.name, error.message);
    this.post(reportTo, composer.text(`⚠️ ${text}`));
  }
}
