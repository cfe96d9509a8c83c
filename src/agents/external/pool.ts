import { type Deferred, deferred, unlessAborted } from "../../core/waiting.ts";

/** Background work that never ends, such as a server, keeps its process for this many idle periods. */
const MAX_IDLE_PERIODS = 12;

export interface Pooled {
  readonly isAlive: boolean;
  readonly hasBackgroundWork: boolean;
  stop(): Promise<void>;
}

export interface Need<Process> {
  key: string;
  signal: AbortSignal;
  /** Whether the process that is there already will do. */
  fits(process: Process): boolean;
  create(): Process;
}

interface Slot<Process> {
  process: Process;
  /** In use, or being stopped. */
  isTaken: boolean;
  idleTimer?: NodeJS.Timeout;
}

/** Keeps at most one process for each key warm, and no more than `limit` in all. */
export class Pool<Process extends Pooled> {
  /** The least recently used comes first. */
  readonly #slots = new Map<string, Slot<Process>>();
  #change: Deferred = deferred();
  #isClosed = false;

  constructor(
    private readonly limit: number,
    private readonly idleMs: number,
  ) {}

  async use<Result>(need: Need<Process>, work: (process: Process) => Promise<Result>): Promise<Result> {
    const slot = await this.#take(need);
    try {
      return await work(slot.process);
    } finally {
      if (slot.process.isAlive) this.#release(need.key, slot);
      else await this.#drop(need.key, slot);
    }
  }

  /** Stops the key's process unless it is in use, and says whether it had background work. */
  async dropIdle(key: string): Promise<boolean> {
    const slot = this.#slots.get(key);
    if (!slot || slot.isTaken) return false;
    const { hasBackgroundWork } = slot.process;
    await this.#drop(key, slot);
    return hasBackgroundWork;
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.all([...this.#slots].map(([key, slot]) => this.#drop(key, slot)));
  }

  async #take({ key, signal, fits, create }: Need<Process>): Promise<Slot<Process>> {
    for (;;) {
      signal.throwIfAborted();
      if (this.#isClosed) throw new Error("Roost is stopping");
      if (!this.#slots.has(key) && this.#slots.size < this.limit) {
        const slot = { process: create(), isTaken: true };
        this.#slots.set(key, slot);
        return slot;
      }
      const own = this.#slots.get(key);
      if (own && !own.isTaken && own.process.isAlive && fits(own.process)) {
        clearTimeout(own.idleTimer);
        own.isTaken = true;
        return own;
      }
      const idle = [...this.#slots].filter(([other, { isTaken }]) => !isTaken && (!own || other === key));
      const spare = idle.find(([, { process }]) => !process.hasBackgroundWork) ?? idle[0];
      await (spare ? this.#drop(...spare) : unlessAborted(this.#change.promise, signal));
    }
  }

  #release(key: string, slot: Slot<Process>): void {
    slot.isTaken = false;
    this.#slots.delete(key);
    this.#slots.set(key, slot);
    let periods = 0;
    slot.idleTimer = setInterval(() => {
      if (!slot.process.hasBackgroundWork || ++periods >= MAX_IDLE_PERIODS) void this.#drop(key, slot);
    }, this.idleMs).unref();
    this.#announce();
  }

  async #drop(key: string, slot: Slot<Process>): Promise<void> {
    slot.isTaken = true;
    clearInterval(slot.idleTimer);
    await slot.process.stop();
    if (this.#slots.get(key) === slot) this.#slots.delete(key);
    this.#announce();
  }

  #announce(): void {
    this.#change.resolve();
    this.#change = deferred();
  }
}
