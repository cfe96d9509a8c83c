import { once, setMaxListeners } from "node:events";
import { createTask, type ScheduledTask } from "node-cron";
import { LiveSettings } from "../config/live-settings.ts";
import { placeholder } from "../conversation/turn/presentation.ts";
import { SetupError } from "../core/errors.ts";
import type { Connection, Status } from "../core/status.ts";
import { pause } from "../core/time.ts";
import { tryLock } from "../store/lock.ts";
import { openStore, type Store } from "../store/store.ts";
import { cleanUp } from "./cleanup.ts";
import { serveControl } from "./control.ts";
import type { Core } from "./core.ts";
import { buildLink, type Link } from "./link.ts";
import { type LogFile, openLog } from "./log.ts";
import { buildPipeline, type Pipeline } from "./pipeline.ts";
import { warnOfQuota } from "./quota.ts";
import { defaultLanguage, type Setup } from "./setup.ts";
import { statusOf } from "./status.ts";
import { settleAbandoned } from "./terminal/hold.ts";

const SETTLE_MS = 2000;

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
  readonly #settings: LiveSettings;
  readonly #link: Link;
  readonly #pipeline: Pipeline;
  #fault: unknown;
  /** Whether the stop was asked for as a restart, which is for the caller of `run` to bring about. */
  restarts = false;

  constructor(
    private readonly setup: Setup,
    hooks: ResidentHooks,
  ) {
    const { profile, settings, mask } = setup;
    const unlock = tryLock(profile.lock);
    if (!unlock)
      throw new SetupError(
        `Roost is already running for profile "${profile.name}". Use \`roost restart\` or \`roost stop\`.`,
      );
    this.#unlock = unlock;
    this.#logFile = openLog(profile.logs, mask, hooks.echo);
    this.#store = openStore(profile.database, { onFault: (fault) => this.fail(fault) });
    setMaxListeners(0, this.#halt.signal);

    const { log } = this.#logFile;
    this.#settings = new LiveSettings(settings, this.#store.notes, defaultLanguage(setup));
    this.#link = buildLink(setup, this.#settings, this.#store.notes, log);
    this.#pipeline = buildPipeline(setup, {
      store: this.#store,
      settings: this.#settings,
      link: this.#link,
      hearsFeishu: true,
      status: (): Status => this.#status(),
      log,
      signal: this.#halt.signal,
      onError: (error): void => this.fail(error),
      restart: (): void => this.#beginStop(this.restarts || !this.#stopping.signal.aborted),
    });
    this.#connect(hooks);
  }

  /** Resolves after a stop, and rejects after a fault. */
  async run(): Promise<void> {
    const stopRequested = once(this.#stopping.signal, "abort");
    const cleanup = await this.#start();
    await stopRequested;

    await cleanup.destroy();
    await Promise.all([this.#link.source.stop().then(() => this.#drain()), this.#haltAfterGrace()]);
    if (this.#fault) throw this.#fault;
    this.#link.meter.save();
    this.#store.db.close();
    this.#unlock();
  }

  /** The first call lets work drain; a second ends it at once. Unfinished work waits for the next start. */
  stop(): void {
    this.restarts = false;
    (this.#stopping.signal.aborted ? this.#halt : this.#stopping).abort();
  }

  /** Stops at once, for an error after which nothing can be trusted to be stored. */
  fail(error: unknown): void {
    if (this.#fault) return;
    this.#fault = error;
    this.#stopping.abort();
    this.#halt.abort();
    this.#logFile.log.error({ err: error }, "stopping after an error");
  }

  #beginStop(restarts: boolean): void {
    this.restarts = restarts;
    this.#stopping.abort();
  }

  #connect(hooks: ResidentHooks): void {
    const { source, identity, meter } = this.#link;
    const { door, catchUp, dispatcher, courier, scheduler } = this.#pipeline;
    source
      .on("messages", (messages) => door.admit(messages))
      .on("press", (press) => door.admitPress(press))
      .on("recall", (recall) => door.recall(recall))
      .on("dropped", () => catchUp.noteGap())
      .on("connection", ({ state }) => catchUp.noteConnection(state === "listening"))
      .on("connection", ({ state }) => state === "listening" && courier.tryAgainNow())
      .on("connection", hooks.onConnection);
    identity
      .once("owner", () => {
        dispatcher.start();
        catchUp.start();
        scheduler.start(this.#stopping.signal);
      })
      .on("learned", () => {
        door.reviewHeld();
        if (identity.known.ownerId) dispatcher.wakeAll();
      });
    meter.on("saved", (count) => warnOfQuota(this.#core, count));
  }

  async #start(): Promise<ScheduledTask> {
    const { profile, settings, models, folders } = this.setup;
    const { source, identity, vigil, cards } = this.#link;
    const { signal } = this.#halt;
    this.#logFile.log.info(
      { profile: profile.name, agent: settings.agent, model: models.chat?.name, workspace: folders.workspace },
      "starting",
    );
    await serveControl(
      profile,
      () => this.#status(),
      (request) => {
        if (request === "stop") this.#beginStop(false);
        if (request === "jobs") this.#pipeline.scheduler.wake();
      },
      async (socket) => (await import("./terminal/serve.ts")).serveTerminal(this.#core, socket),
    );
    settleAbandoned(this.#core);
    source.start();
    vigil.start(this.#stopping.signal);
    this.#pipeline.courier.resume();
    this.#pipeline.requests.resume();
    identity.start(signal);

    // The rest would only delay the connection.
    await Promise.race([once(source, "connection"), pause(SETTLE_MS, this.#stopping.signal)]);
    if (this.#settings.in().reply.streaming) cards.keepSpare(placeholder(this.#settings.language()), signal);
    const cleanup = createTask(settings.cleanup.schedule, () => this.#cleanUp(), { noOverlap: true });
    await cleanup.start();
    void this.#cleanUp();
    return cleanup;
  }

  get #core(): Core {
    const parts = { store: this.#store, settings: this.#settings, link: this.#link, pipeline: this.#pipeline };
    return { ...parts, setup: this.setup, hearsFeishu: true, signal: this.#halt.signal };
  }

  async #drain(): Promise<void> {
    await this.#pipeline.dispatcher.idle();
    await this.#pipeline.stopChildren();
    await this.#pipeline.courier.idle();
    this.#halt.abort();
  }

  async #haltAfterGrace(): Promise<void> {
    const halfMs = this.setup.settings.drainSeconds * 500;
    await pause(halfMs, this.#halt.signal);
    // A turn begun now would most likely be cut off half-way.
    this.#pipeline.dispatcher.beginNoMore();
    await pause(halfMs, this.#halt.signal);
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
    const stopping = this.#stopping.signal.aborted;
    return statusOf(this.#core, { startedAt: this.#startedAt, stopping, errors: this.#logFile.errors() });
  }
}
