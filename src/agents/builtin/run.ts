import type { ModelEndpoint } from "../../config/models.ts";
import type { Input, RunEvent, RunRequest } from "../../core/run.ts";
import type { Entry, History } from "../../core/transcript.ts";
import { type Completion, complete, type Prompt } from "../../models/completion.ts";
import { ModelError } from "../../models/failure.ts";
import { summarise, turnsToSummarise } from "./compaction.ts";
import { budgetOf, type Context, withoutPictures } from "./context.ts";
import { CUT_SHORT, EMPTY_ANSWER, stepLimit } from "./notices.ts";
import { toFunction, toPrompt } from "./prompt.ts";
import { REMEDIES, type Remedy } from "./remedies.ts";
import { runCalls } from "./tool-runner.ts";

export interface BuiltinOptions {
  endpoint: ModelEndpoint;
  history: History;
  contextTokens: number;
  maxSteps: number;
  seesPictures: boolean;
}

/** One turn of the tool loop. */
export class Run {
  #context: Context;
  #hasSpoken = false;

  constructor(
    private readonly options: BuiltinOptions,
    private readonly request: RunRequest,
    private readonly emit: (event: RunEvent) => void,
  ) {
    const { summary, turns } = options.history.load(request.session);
    const tools = request.tools.specs;
    this.#context = {
      summary,
      turns: turns
        .filter(({ id }) => id !== request.turnId)
        .map((turn) => (options.seesPictures ? turn : { ...turn, entries: withoutPictures(turn.entries) })),
      current: [asEntry(request.input)],
      tools,
      budget: budgetOf(options.contextTokens, tools.map(toFunction)),
      reasoning: "as-given",
    };
  }

  async perform(): Promise<void> {
    try {
      await this.#compactIfDue();
      await this.#loop();
    } catch (error) {
      // A turn that failed is remembered for "try again", but what the provider refused must not be sent again.
      if (!(error instanceof ModelError) || error.blame !== "request") this.#record([]);
      else if (this.#context.current.length > 1) this.#withholdResults();
      throw error;
    }
  }

  async #loop(): Promise<void> {
    const { maxSteps } = this.options;
    for (let step = 1; step <= maxSteps; step++) {
      const { isCutShort, ...reply } = await this.#nextReply(step === 1);
      const isAnswer = reply.calls.length === 0;
      this.#record([isAnswer ? { ...reply, text: reply.text || "(Done.)" } : reply]);
      if (!isAnswer) this.#record(await runCalls(reply.calls, this.request.tools, this.emit));
      else if (isCutShort) this.emit({ type: "notice", notice: CUT_SHORT });

      this.request.signal.throwIfAborted();
      // With no step left to answer it, an added message is better off in a turn of its own.
      const added = step < maxSteps ? await this.request.steering.take() : undefined;
      if (added) this.#record([asEntry(added)]);
      else if (isAnswer) return;
    }
    this.emit({ type: "notice", notice: stepLimit(maxSteps) });
  }

  /** After sending or writing something, saying nothing is an answer. Otherwise it is a fault, worth one more try. */
  async #nextReply(isFirst: boolean): Promise<Completion> {
    for (let attempt = 0; attempt < 2; attempt++) {
      const reply = await this.#askWithRemedies();
      if (reply.text || reply.calls.length > 0 || (!isFirst && this.#hasSomethingToShow())) return reply;
    }
    throw new ModelError(EMPTY_ANSWER);
  }

  #hasSomethingToShow(): boolean {
    const called = this.#context.current.flatMap((entry) => (entry.role === "assistant" ? entry.calls : []));
    const acted = this.request.tools.specs.some(
      ({ name, risk }) => risk !== "read" && called.some((call) => call.name === name),
    );
    const failed = this.#context.current.some((entry) => entry.role === "tool" && entry.text.startsWith("Error: "));
    return this.#hasSpoken || (acted && !failed);
  }

  async #askWithRemedies(): Promise<Completion> {
    let outcome = await this.#try(this.#context);
    if (outcome instanceof ModelError && outcome.blame === "unclear") {
      if (!(await this.#isProviderUp())) throw outcome;
      outcome = await this.#try(this.#context);
    }
    if (!(outcome instanceof ModelError)) return outcome;

    for (const remedy of REMEDIES) {
      const reply = await this.#tryRemedy(remedy);
      if (reply) return reply;
    }
    throw new ModelError(outcome.words, "request");
  }

  async #tryRemedy({ apply, notice }: Remedy): Promise<Completion | undefined> {
    const context = await apply(this.#context, (whole) => summarise(whole, whole.budget, this.#aside));
    const outcome = context && (await this.#try(context));
    if (!context || outcome instanceof ModelError) return undefined;
    this.#adopt(context);
    if (notice) this.emit({ type: "notice", notice });
    return outcome;
  }

  /** Returns the errors that another request might avoid, and throws the rest. */
  async #try(context: Context): Promise<Completion | ModelError> {
    const { workspace, signal } = this.request;
    let needsBreak = this.#hasSpoken;
    try {
      const reply = await complete(this.options.endpoint, await toPrompt(context, workspace), signal, (event) => {
        if (event.type === "text" && needsBreak) {
          needsBreak = false;
          this.emit({ type: "text", delta: "\n\n" });
        }
        this.emit(event);
      });
      this.#hasSpoken ||= reply.text !== "";
      return reply;
    } catch (error) {
      if (error instanceof ModelError && error.blame !== "provider") return error;
      throw error;
    }
  }

  /** A call whose text is not for the user. */
  readonly #aside = (prompt: Prompt): Promise<Completion> =>
    complete(this.options.endpoint, prompt, this.request.signal, (event) => event.type === "usage" && this.emit(event));

  #isProviderUp(): Promise<boolean> {
    return this.#aside({ messages: [{ role: "user", content: "Say OK." }] }).then(Boolean, () => false);
  }

  async #compactIfDue(): Promise<void> {
    const { summary, turns, budget } = this.#context;
    const old = turnsToSummarise(turns, budget);
    if (old.length === 0) return;
    const notes = await summarise({ summary, turns: old }, budget, this.#aside).catch(() => undefined);
    if (notes === undefined) return;
    this.#adopt({ ...this.#context, summary: notes, turns: turns.slice(old.length) });
  }

  /** Goes on with a changed context, and stores the change so that later turns start from it. */
  #adopt(next: Context): void {
    const { history } = this.options;
    const { session } = this.request;
    const { summary, turns } = this.#context;
    const gone = turns.slice(0, turns.length - next.turns.length).map(({ id }) => id);
    if (gone.length > 0 || next.summary !== summary) history.saveSummary(session, next.summary, gone);
    for (const turn of next.turns.filter((turn) => !turns.includes(turn))) history.saveTurn(session, turn);
    this.#context = next;
  }

  #withholdResults(): void {
    const withheld = (entry: Entry): Entry =>
      entry.role === "tool" ? { ...entry, text: "(Left out: the provider refused it.)" } : entry;
    this.#context.current = this.#context.current.map(withheld);
    this.#record([]);
  }

  #record(entries: Entry[]): void {
    this.#context.current.push(...entries);
    this.options.history.saveTurn(this.request.session, {
      id: this.request.turnId,
      entries: this.#context.current,
    });
  }
}

function asEntry(input: Input): Entry {
  return { role: "user", ...input };
}
