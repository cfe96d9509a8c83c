import type { ModelEndpoint } from "../../config/models.ts";
import type { Input, RunEvent, RunRequest } from "../../core/run.ts";
import type { Entry, History } from "../../core/transcript.ts";
import { type Completion, complete } from "../../models/completion.ts";
import { ModelError } from "../../models/failure.ts";
import { summarise, turnsToSummarise } from "./compaction.ts";
import { budgetOf, type Context, withoutPictures } from "./context.ts";
import { cutShort, EMPTY_ANSWER, stepLimit, TOOLS_REFUSED } from "./notices.ts";
import { toFunction, toPrompt } from "./prompt.ts";
import { type Aside, GREETING, outcomeOf, replyOrRefusal } from "./refusal.ts";
import { alternatives } from "./remedies.ts";
import { runCalls } from "./tool-runner.ts";

const MAX_CUT_REPLIES = 3;

export interface BuiltinOptions {
  endpoint: ModelEndpoint;
  history: History;
  contextTokens: number;
  maxSteps: number;
  seesPictures: boolean;
}

/** What a model's refusals have taught, so that later turns do not pay for them again. */
export interface Quirks {
  reasoning: Context["reasoning"];
  refusesTools: boolean;
}

/** One turn of the tool loop. */
export class Run {
  #context: Context;
  #hasSpoken = false;

  constructor(
    private readonly options: BuiltinOptions,
    private readonly quirks: Map<string, Quirks>,
    private readonly request: RunRequest,
    private readonly emit: (event: RunEvent) => void,
  ) {
    const { summary, turns } = options.history.load(request.session);
    const known = quirks.get(options.endpoint.name);
    const tools = known?.refusesTools ? [] : request.tools.specs;
    this.#context = {
      summary,
      turns: turns
        .filter(({ id }) => id !== request.turnId)
        .map((turn) => (options.seesPictures ? turn : { ...turn, entries: withoutPictures(turn.entries) })),
      current: [asEntry(request.input)],
      tools,
      budget: budgetOf(options.contextTokens, [...tools.map(toFunction), request.briefing ?? {}]),
      reasoning: known?.reasoning ?? "as-given",
    };
  }

  async perform(): Promise<void> {
    try {
      await this.#compactIfDue();
      await this.#loop();
      if (this.#context.tools.length < this.request.tools.specs.length)
        this.emit({ type: "notice", notice: TOOLS_REFUSED });
    } catch (error) {
      // A turn that failed is remembered for "try again", but what the provider refused must not be sent again.
      if (!(error instanceof ModelError) || error.blame !== "request") this.#record([]);
      else if (this.#context.current.length > 1) this.#withholdAdditions();
      throw error;
    }
  }

  async #loop(): Promise<void> {
    const { maxSteps } = this.options;
    let cutReplies = 0;
    for (let step = 1; step <= maxSteps; step++) {
      const { cutBy, ...reply } = await this.#nextReply();
      const isAnswer = reply.calls.length === 0;
      this.#record([isAnswer ? { ...reply, text: reply.text || "(Done.)" } : reply]);
      if (!isAnswer) this.#record(await runCalls({ ...reply, cutBy }, this.request.tools, this.emit));
      else if (cutBy) this.emit({ type: "notice", notice: cutShort(cutBy) });
      if (cutBy && !isAnswer && ++cutReplies === MAX_CUT_REPLIES) throw new ModelError(cutBy);

      this.request.signal.throwIfAborted();
      // With no step left to answer it, an added message is better off in a turn of its own.
      const added = step < maxSteps ? await this.request.steering.take() : undefined;
      if (added) this.#record([asEntry(added)]);
      else if (isAnswer) return;
    }
    this.emit({ type: "notice", notice: stepLimit(maxSteps) });
  }

  /** After sending or writing something, saying nothing is an answer. Otherwise it is a fault, worth one more try. */
  async #nextReply(): Promise<Completion> {
    for (let attempt = 0; attempt < 2; attempt++) {
      const reply = await this.#askWithRemedies();
      if (reply.text || reply.calls.length > 0 || this.#hasActed()) return reply;
    }
    throw new ModelError(EMPTY_ANSWER);
  }

  /** Since the user last spoke, and without an error. */
  #hasActed(): boolean {
    const { current, tools } = this.#context;
    const recent = current.slice(current.findLastIndex(({ role }) => role === "user"));
    const called = recent.flatMap((entry) => (entry.role === "assistant" ? entry.calls : []));
    const acted = tools.some(({ name, risk }) => risk !== "read" && called.some((call) => call.name === name));
    return acted && !recent.some((entry) => entry.role === "tool" && entry.text.startsWith("Error: "));
  }

  async #askWithRemedies(): Promise<Completion> {
    const outcome = await replyOrRefusal(() => this.#ask(this.#context), this.#aside);
    if (!(outcome instanceof ModelError)) return outcome;

    const remedied = alternatives(this.#context, (whole) => summarise(whole, whole.budget, this.#aside));
    for await (const { context, notices } of remedied) {
      const reply = await outcomeOf(this.#ask(context));
      if (reply instanceof ModelError) continue;
      await this.#learnFrom(context);
      this.#adopt(context);
      for (const notice of notices) this.emit({ type: "notice", notice });
      return reply;
    }
    throw new ModelError(outcome.words, "request");
  }

  async #learnFrom({ reasoning, tools }: Context): Promise<void> {
    const { name } = this.options.endpoint;
    let refusesTools = this.quirks.get(name)?.refusesTools ?? false;
    if (tools.length < this.#context.tools.length) {
      // Leaving them out may only have made room, which says nothing about other turns.
      const greeting = this.#aside({ ...GREETING, tools: this.#context.tools.map(toFunction) });
      refusesTools = (await outcomeOf(greeting).catch(() => undefined)) instanceof ModelError;
    }
    this.quirks.set(name, { reasoning, refusesTools });
  }

  async #ask(context: Context): Promise<Completion> {
    const { workspace, briefing, signal } = this.request;
    let needsBreak = this.#hasSpoken;
    const reply = await complete(
      this.options.endpoint,
      await toPrompt(context, workspace, briefing),
      signal,
      (event) => {
        if (event.type === "text" && needsBreak) {
          needsBreak = false;
          this.emit({ type: "text", delta: "\n\n" });
        }
        this.emit(event);
      },
    );
    this.#hasSpoken ||= reply.text !== "";
    return reply;
  }

  readonly #aside: Aside = (prompt) =>
    complete(this.options.endpoint, prompt, this.request.signal, (event) => event.type === "usage" && this.emit(event));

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

  /** The first message passed, so the cause is a tool result or a message added since. */
  #withholdAdditions(): void {
    const text = "(Left out: the provider refused it.)";
    this.#context.current = this.#context.current.map((entry, index) => {
      if (index === 0 || entry.role === "assistant") return entry;
      return entry.role === "tool" ? { ...entry, text } : asEntry({ text, pictures: [] });
    });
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
