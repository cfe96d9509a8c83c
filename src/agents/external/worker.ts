import { resolve } from "node:path";
import { realPath } from "../../config/folders.ts";
import type { Verdict } from "../../core/access.ts";
import type { Question } from "../../core/ask.ts";
import { messageOf } from "../../core/errors.ts";
import type { Placement, RunEvent, RunRequest } from "../../core/run.ts";
import { isSecretVariable } from "../../core/secrets.ts";
import { unlessAborted } from "../../core/waiting.ts";
import { notApproved } from "../../tools/tool.ts";
import type { ToolServer } from "../mcp/server.ts";
import type { Action, Connection, Driver, Host, Setup } from "./driver.ts";
import { copyOver, type Machine, remoteHome } from "./launcher.ts";
import type { CodingAgentOptions } from "./options.ts";
import { Output } from "./output.ts";
import { approvalFor, decideAction } from "./permissions.ts";
import { Program } from "./program.ts";
import { localHome, rulesFor } from "./setup.ts";

/** Coding agents have these themselves. */
const OWN_TOOLS = ["read", "write", "edit", "grep", "find", "ls", "bash"];

export interface Assignment {
  agent: string;
  driver: Driver;
  place: Placement;
  /** The first turn that it will serve. Unset: it is only asked something, such as which models there are. */
  request?: RunRequest;
  handle?: string;
}

/** One agent process, with the rights that it was started with. It serves one turn at a time. */
export class Worker implements Host {
  setup!: Setup;
  handle?: string;
  #connecting?: Promise<Connection>;
  #connection?: Connection;
  #program?: Program;
  #turn?: RunRequest;
  readonly #life = new AbortController();
  readonly #output: Output;
  readonly #machine?: Machine;

  constructor(
    private readonly assignment: Assignment,
    private readonly options: CodingAgentOptions,
    private readonly toolServer: () => Promise<ToolServer>,
  ) {
    const { session, launcher } = assignment.place;
    this.handle = assignment.handle;
    this.#output = new Output((text) => options.onLateOutput(session, text));
    this.#machine = launcher && { launcher, env: options.env, signal: this.#life.signal };
  }

  get isAlive(): boolean {
    return !this.#life.signal.aborted && this.#program?.isRunning !== false;
  }

  get hasBackgroundWork(): boolean {
    return this.isAlive && (this.#connection?.hasBackgroundWork?.() ?? false);
  }

  connect(signal: AbortSignal): Promise<Connection> {
    this.#connecting ??= this.#open();
    return unlessAborted(this.#connecting, signal);
  }

  serve(turn?: RunRequest, emit?: (event: RunEvent) => void): void {
    this.#turn = turn;
    this.#output.listen(emit);
  }

  async stop(): Promise<void> {
    this.#life.abort();
    await this.#program?.stop();
    this.#output.settle();
  }

  async #open(): Promise<Connection> {
    const { driver, place, request, handle } = this.assignment;
    const home = this.#machine ? await remoteHome(this.#machine) : localHome(this.options.env);
    const server = request && !this.#machine ? await this.toolServer() : undefined;
    const specs = request?.tools.specs.filter(
      ({ name }) => !OWN_TOOLS.includes(name) || driver.borrowedTools?.includes(name),
    );
    this.setup = {
      workspace: place.workspace,
      home,
      isRemote: this.#machine !== undefined,
      model: place.model,
      handle,
      rules: rulesFor(place, request?.starter.role === "member", home, this.options),
      secretVariables: Object.keys(this.options.env).filter(isSecretVariable),
      mcp: specs && server?.admit(specs, () => this.#turn?.tools, this.#life.signal),
    };
    this.#connection = await driver.connect(this);
    return this.#connection;
  }

  async start(args: string[], onMessage: (message: unknown) => void, env?: Record<string, string>): Promise<Program> {
    this.#life.signal.throwIfAborted();
    const { driver, place } = this.assignment;
    const command = [...driver.command, ...args];
    const ownEnv = { ...driver.env, ...env };
    const { workspace, launcher } = place;
    const launch = { title: driver.title, command, workspace, launcher, ownEnv };
    this.#program = new Program({ ...launch, env: this.options.env, log: this.options.log }, onMessage);
    await this.#program.ready;
    return this.#program;
  }

  async provide(path: string): Promise<string> {
    return this.#machine ? copyOver(path, this.#machine) : path;
  }

  remember(handle: string): void {
    if (handle === this.handle || !this.#turn) return;
    this.handle = handle;
    this.options.handles.set(this.assignment.place.session, this.assignment.agent, handle);
  }

  emit(event: RunEvent): void {
    this.#output.emit(event);
  }

  beginMessage(): void {
    this.#output.beginMessage();
  }

  retractMessage(): void {
    this.#output.retractMessage();
  }

  settle(): void {
    this.#output.settle();
  }

  judge(action: Action): Verdict {
    try {
      this.#turn?.signal.throwIfAborted();
      const verdict = decideAction(this.#located(action), this.setup);
      if (verdict.verdict !== "refuse" && action.kind !== "read" && action.kind !== "harmless") this.#turn?.willAct();
      return verdict;
    } catch (error) {
      return { verdict: "refuse", reason: messageOf(error) };
    }
  }

  async permit(action: Action, mustAsk: boolean = false): Promise<string | undefined> {
    let verdict = this.judge(action);
    if (verdict.verdict === "allow" && mustAsk && this.setup.rules.access !== "full") verdict = approvalFor(action);
    if (verdict.verdict === "allow") return undefined;
    if (verdict.verdict === "refuse") return `Refused: ${verdict.reason}.`;

    const shown = JSON.stringify(this.#located(action));
    const answer = await this.#turn?.asker.approve(verdict, this.#life.signal).catch(() => undefined);
    if (answer !== "allowed") return notApproved(answer);
    // The wait may have been long, and the approval is for the paths that were shown.
    return JSON.stringify(this.#located(action)) === shown ? undefined : "Refused: the path has become a link.";
  }

  async ask(question: Question): Promise<string | undefined> {
    return this.#turn?.asker.ask(question, this.#life.signal).catch(() => undefined);
  }

  #located(action: Action): Action {
    if (!("paths" in action)) return action;
    const { workspace, home, isRemote } = this.setup;
    const paths = action.paths.map((path) =>
      resolve(
        workspace,
        path.replace(/^~(?=$|\/)/, () => home),
      ),
    );
    return { ...action, paths: isRemote ? paths : paths.map(realPath) };
  }
}
