import type { Agent, AgentSession, Placement, RunEvent, RunRequest } from "../../core/run.ts";
import { oneLine } from "../../core/text.ts";
import { unlessAborted } from "../../core/waiting.ts";
import { inBoth, Trouble, type Words, wordsOf } from "../../core/words.ts";
import { shellLine } from "../../processes/shell.ts";
import type { ToolServer } from "../mcp/server.ts";
import { type Connection, type Driver, SessionGone } from "./driver.ts";
import type { CodingAgentOptions } from "./options.ts";
import type { Pool } from "./pool.ts";
import { converse } from "./turn.ts";
import { type Assignment, Worker } from "./worker.ts";

const CONTEXT_GONE: Words = {
  en: "The agent could not resume its session, so the earlier context is gone and it has begun a new one.",
  zh: "智能体无法恢复之前的会话，先前的上下文已丢失，现已开始新的会话。",
};
/** For a question to the agent, which no watchdog covers. */
const INQUIRY_TIMEOUT_MS = 60_000;
const MAX_TITLE_LENGTH = 80;

export interface Shared {
  options: CodingAgentOptions;
  pool: Pool<Worker>;
  toolServer(): Promise<ToolServer>;
}

/** Makes an `Agent` of a driver. */
export class CodingAgent implements Agent {
  readonly seesPictures = true;
  readonly #termsOf = new WeakMap<Worker, string>();

  constructor(
    private readonly name: string,
    private readonly driver: Driver,
    private readonly shared: Shared,
  ) {}

  async run(request: RunRequest, emit: (event: RunEvent) => void): Promise<void> {
    try {
      if (request.starter.role === "member" && !this.confines(request)) throw this.#notForMembers();
      await this.#attempt(request, emit).catch((error) => {
        if (!(error instanceof SessionGone)) throw error;
        this.shared.options.handles.set(request.session, this.name, undefined);
        emit({ type: "notice", notice: CONTEXT_GONE });
        return this.#attempt(request, emit);
      });
      emit({ type: "end", outcome: "completed" });
    } catch (error) {
      if (request.signal.aborted) return emit({ type: "end", outcome: "stopped" });
      const by = error instanceof Trouble ? "" : `${this.driver.title}: `;
      emit({ type: "end", outcome: "failed", reason: inBoth((language) => by + wordsOf(error)[language]) });
    }
  }

  models(place: Placement): Promise<string[]> {
    return this.#inquire(place, (connection) => connection.models());
  }

  async compact(place: Placement): Promise<boolean> {
    const handle = this.#handleOf(place);
    if (handle === undefined) return false;
    await this.#withWorker(place.session, { place, handle }, async (worker) => {
      const connection = await worker.connect(place.signal);
      if (!connection.compact) {
        const { title } = this.driver;
        throw new Trouble({ en: `${title} cannot be asked to compact.`, zh: `${title} 不支持压缩会话。` });
      }
      await unlessAborted(connection.compact(), place.signal);
    });
    return true;
  }

  confines({ access, launcher }: Pick<Placement, "access" | "launcher">): boolean {
    return this.driver.confinesAt.includes(access) && !launcher;
  }

  async listSessions(place: Placement): Promise<AgentSession[]> {
    const { readSessions } = this.driver;
    if (readSessions && place.launcher) return [];
    const sessions = await (readSessions?.(place.workspace, this.shared.options.env) ??
      this.#inquire(place, async (connection) => connection.listSessions?.() ?? []));
    return sessions.map((session) => ({ ...session, title: oneLine(session.title, MAX_TITLE_LENGTH) }));
  }

  resumeCommand(place: Pick<Placement, "session" | "workspace">): string | undefined {
    const handle = this.#handleOf(place);
    const args = handle && this.driver.resumeArgs?.(handle);
    if (!args) return undefined;
    return `${shellLine(["cd", place.workspace])} && ${shellLine([...this.driver.command, ...args])}`;
  }

  async #attempt(request: RunRequest, emit: (event: RunEvent) => void): Promise<void> {
    const { handles } = this.shared.options;
    const handle = this.#handleOf(request);
    // A session keeps its last model, so the way back from one that the chat chose is to name the default.
    const chosen = `model of ${this.name}`;
    const goesBack = !request.model && handle && handles.get(request.session, chosen);
    const model = goesBack ? await this.#inquire(request, (connection) => connection.defaultModel()) : request.model;
    if (request.model) handles.set(request.session, chosen, request.model);

    await this.#withWorker(request.session, { place: { ...request, model }, request, handle }, async (worker) => {
      worker.serve(request, emit);
      try {
        const connection = await worker.connect(request.signal);
        if (!this.driver.gatesEveryCall) request.willAct();
        await converse(connection, request);
      } finally {
        worker.serve(undefined);
      }
    });
    if (goesBack) handles.set(request.session, chosen, undefined);
  }

  /** Asks a process of its own, so that a running turn is neither disturbed nor waited for. */
  #inquire<Result>(place: Placement, ask: (connection: Connection) => Promise<Result>): Promise<Result> {
    const signal = AbortSignal.any([place.signal, AbortSignal.timeout(INQUIRY_TIMEOUT_MS)]);
    const assignment = { place: { ...place, model: undefined, signal } };
    return this.#withWorker(`${place.session}/inquiry`, assignment, async (worker) =>
      unlessAborted(ask(await worker.connect(signal)), signal),
    );
  }

  #withWorker<Result>(
    key: string,
    assignment: Omit<Assignment, "agent" | "driver">,
    work: (worker: Worker) => Promise<Result>,
  ): Promise<Result> {
    const { pool, options, toolServer } = this.shared;
    const { place, request, handle } = assignment;
    // A process, and whatever it left running, is never handed to another person or another access level.
    const tools = request?.tools.specs.map(({ name }) => name);
    const terms = JSON.stringify([place.workspace, place.launcher, place.model, place.access, request?.starter, tools]);
    const fits = (worker: Worker): boolean => this.#termsOf.get(worker) === terms && worker.handle === handle;
    const create = (): Worker =>
      new Worker({ ...assignment, agent: this.name, driver: this.driver }, options, toolServer);

    return pool.use({ key, signal: place.signal, fits, create }, async (worker) => {
      this.#termsOf.set(worker, terms);
      let staysWarm = false;
      try {
        const result = await work(worker);
        // After a failure too the next turn starts afresh, and so sees a login that was made meanwhile.
        staysWarm = request !== undefined && !place.signal.aborted;
        return result;
      } finally {
        if (!staysWarm) await worker.stop();
      }
    });
  }

  #handleOf({ session }: Pick<Placement, "session">): string | undefined {
    return this.shared.options.handles.get(session, this.name);
  }

  #notForMembers(): Trouble {
    return new Trouble({
      en: `${this.driver.title} cannot be confined here at this access level, so it serves only the owner and admins.`,
      zh: `${this.driver.title} 在这里无法被限制在当前权限级别内，因此只为所有者和管理员服务。`,
    });
  }
}
