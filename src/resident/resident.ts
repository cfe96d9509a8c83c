import { once, setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { createTask, type ScheduledTask } from "node-cron";
import { SetupError } from "../core/errors.ts";
import { larkChannel } from "../lark/channel.ts";
import { cliCarrier } from "../lark/cli/carrier.ts";
import { type Connection, EventConsumer } from "../lark/cli/consumer.ts";
import { IdentityLookup } from "../lark/identity.ts";
import { tryLock } from "../store/lock.ts";
import { openStore, type Store } from "../store/store.ts";
import { cleanUp } from "./cleanup.ts";
import { serveControl } from "./control.ts";
import { type LogFile, openLog } from "./log.ts";
import { buildPipeline, type Pipeline } from "./pipeline.ts";
import type { Setup } from "./setup.ts";
import type { Status } from "./status.ts";

export interface ResidentHooks {
  /** Receives each log line, made readable. */
  echo?(line: string): void;
  onConnection(connection: Connection): void;
}

/** Owns the order in which things start and stop. A process holds one resident, and exits when it has run. */
export class Resident {
  readonly #startedAt = Date.now();
  /** Asks for a stop. Work goes on while it drains. */
  readonly #stopping = new AbortController();
  /** Ends all work. */
  readonly #halt = new AbortController();
  readonly #unlock: () => void;
  readonly #logFile: LogFile;
  readonly #store: Store;
  readonly #identity: IdentityLookup;
  readonly #consumer: EventConsumer;
  readonly #pipeline: Pipeline;
  #fault: unknown;

  constructor(
    private readonly setup: Setup,
    hooks: ResidentHooks,
  ) {
    const { profile, settings, cli, installation, mask } = setup;
    const unlock = tryLock(profile.lock);
    if (!unlock)
      throw new SetupError(
        `Roost is already running for profile "${profile.name}". Use \`roost restart\` or \`roost stop\`.`,
      );
    this.#unlock = unlock;
    this.#logFile = openLog(profile.logs, mask, hooks.echo);
    this.#store = openStore(profile.database);
    setMaxListeners(0, this.#halt.signal);

    const { log } = this.#logFile;
    const call = cliCarrier(cli, installation, settings.lark.timeoutSeconds * 1000);
    this.#identity = new IdentityLookup(call, log).on("learned", () => this.#pipeline.door.reviewHeld());
    this.#consumer = new EventConsumer(cli, log).on("message", (message) => this.#pipeline.door.admit(message));
    this.#consumer.on("connection", hooks.onConnection);
    this.#pipeline = buildPipeline(setup, {
      store: this.#store,
      channel: larkChannel(call),
      identity: this.#identity.known,
      log,
      signal: this.#halt.signal,
      onError: (error): void => this.fail(error),
    });
  }

  /** Resolves after a stop, and rejects after a fault. */
  async run(): Promise<void> {
    const stopRequested = once(this.#stopping.signal, "abort");
    const cleanup = await this.#start();
    await stopRequested;

    await cleanup.destroy();
    await Promise.all([this.#consumer.stop().then(() => this.#drain()), this.#haltAfterGrace()]);
    this.#store.db.close();
    this.#unlock();
    if (this.#fault) throw this.#fault;
  }

  /** The first call lets work drain; a second ends it at once. Unfinished work waits for the next start. */
  stop(): void {
    (this.#stopping.signal.aborted ? this.#halt : this.#stopping).abort();
  }

  /** Stops at once, for an error after which nothing can be trusted to be stored. */
  fail(error: unknown): void {
    this.#fault ??= error;
    this.#stopping.abort();
    this.#halt.abort();
    this.#logFile.log.error({ err: error }, "stopping after an error");
  }

  async #start(): Promise<ScheduledTask> {
    const { profile, settings, models, folders } = this.setup;
    const { door, dispatcher, courier } = this.#pipeline;
    this.#logFile.log.info(
      { profile: profile.name, model: models.chat.name, workspace: folders.workspace },
      "starting",
    );
    await serveControl(
      profile,
      () => this.#status(),
      () => this.#stopping.abort(),
    );
    this.#consumer.start();
    this.#identity.start(settings.owner, this.#halt.signal);
    courier.resume();
    dispatcher.resume();
    door.reviewHeld();

    const cleanup = createTask(settings.cleanup.schedule, () => this.#cleanUp(), { noOverlap: true });
    await cleanup.start();
    void this.#cleanUp();
    return cleanup;
  }

  async #drain(): Promise<void> {
    await this.#pipeline.dispatcher.idle();
    await this.#pipeline.courier.idle();
    this.#halt.abort();
  }

  async #haltAfterGrace(): Promise<void> {
    await sleep(this.setup.settings.drainSeconds * 1000, undefined, { signal: this.#halt.signal }).catch(
      () => undefined,
    );
    this.#halt.abort();
  }

  async #cleanUp(): Promise<void> {
    const { log, rotate } = this.#logFile;
    try {
      rotate();
      const deleted = await cleanUp(this.setup.profile, this.#store, this.setup.settings.cleanup);
      if (deleted.files + deleted.rows > 0) log.info(deleted, "cleaned up");
    } catch (error) {
      log.warn({ err: error }, "cleanup failed");
    }
  }

  #status(): Status {
    const { profile, settings, models, folders, mask } = this.setup;
    const { inbox, outbox, refusals } = this.#store;
    const status: Status = {
      running: true,
      profile: profile.name,
      pid: process.pid,
      startedAt: this.#startedAt,
      stopping: this.#stopping.signal.aborted,
      connection: this.#consumer.connection,
      lastEventAt: this.#consumer.lastEventAt,
      owner: { id: this.#identity.known.ownerId, problem: this.#identity.problems.ownerId },
      model: models.chat.name,
      access: settings.access,
      workspace: folders.workspace,
      queue: { held: inbox.count("held"), waiting: inbox.count("waiting"), running: inbox.count("running") },
      outbox: { pending: outbox.countPending() },
      refusals: refusals.recent(),
    };
    return JSON.parse(mask(JSON.stringify(status)));
  }
}
