import { code } from "../core/markdown.ts";
import { type Agent, EMPTY_RUN, foldRun, type Input, type RunEvent, type RunRequest } from "../core/run.ts";
import type { Mask } from "../core/secrets.ts";
import { head } from "../core/text.ts";
import { DAY } from "../core/time.ts";
import { inBoth } from "../core/words.ts";
import { scopeOf } from "../store/memory.ts";
import { delegateTool } from "../tools/delegate.ts";
import { memoryTools } from "../tools/memory.ts";
import { withoutSecrets } from "../tools/memory-secrets.ts";
import type { Tool, ToolContext } from "../tools/tool.ts";
import { openToolbox } from "../tools/toolbox.ts";
import { outfitFor, type Stock } from "./outfit.ts";
import type { Project } from "./shelves.ts";

const KEPT_LENGTH = 8000;
const MAX_WARNINGS = 3;

export interface OutfitterOptions extends Stock {
  /** The built-in agent without a history, for sub-tasks. */
  helper: Agent | undefined;
  conversationDays: number;
  mask: Mask;
}

/** A turn that is ready but for its toolbox. */
export interface BareTurn {
  /** The agent's name. */
  name: string;
  agent: Agent;
  request: Omit<RunRequest, "tools">;
  tools: Tool[];
  context: Omit<ToolContext, "mask">;
  /** The words that the sender typed. */
  typed: string;
}

/** Runs a turn with the user's context, skills, memory and servers, and keeps what was said. */
export class Outfitter {
  /** Each problem is told once. */
  readonly #told = new Set<string>();

  constructor(private readonly options: OutfitterOptions) {}

  async run(
    { name, agent, request: bare, tools, context, typed }: BareTurn,
    emit: (event: RunEvent) => void,
  ): Promise<void> {
    const { memory, lark, helper, mask } = this.options;
    const { starter, chat, workspace, files } = context;
    const isBuiltin = name === "builtin";
    const project = bare.launcher ? undefined : { workspace, secretStores: files.secretStores };
    const outfit = outfitFor({ starter, chat, project, takesBriefing: isBuiltin }, this.options);
    const untold = starter.role === "owner" && chat.type === "direct" ? this.#warn(outfit.problems, emit) : [];

    const said = [typed];
    let view = EMPTY_RUN;
    let hasForgotten = false;
    const added = [
      ...memoryTools(memory, () => {
        hasForgotten = true;
      }),
      ...(isBuiltin && helper ? [delegateTool(helper, () => request, emit)] : []),
      ...outfit.tools,
    ];
    const take = async (): Promise<Input | undefined> => {
      const input = await bare.steering.take();
      if (input?.typed) said.push(input.typed);
      return input;
    };
    const { system, context: text } = outfit.briefing;
    const request: RunRequest = {
      ...bare,
      briefing: { system: system && mask(system), context: mask(text) },
      steering: { ...bare.steering, take },
      tools: openToolbox([...tools, ...added], context, mask),
    };
    await agent.run(request, (event) => {
      view = foldRun(view, event);
      emit(event);
    });

    // An attempt that was cut off may start again, with its notices gone.
    if (request.signal.aborted) return;
    if (lark.problem) void lark.load();
    for (const problem of untold) this.#told.add(problem);
    if (!hasForgotten && !context.allowance && view.end?.outcome === "completed")
      this.#keep(context, said.join("\n\n"), view.text);
  }

  /** Reads a workspace's files ahead of its first turn. */
  warm(project: Project): void {
    const starter = { id: "", role: "owner" } as const;
    const chat = { id: "", type: "group" } as const;
    outfitFor({ starter, chat, project, takesBriefing: true }, this.options);
  }

  #warn(problems: string[], emit: (event: RunEvent) => void): string[] {
    const untold = problems.filter((problem) => !this.#told.has(problem)).slice(0, MAX_WARNINGS);
    const lead = { en: "Not loaded in full: ", zh: "未能完整加载：" };
    for (const problem of untold)
      emit({ type: "notice", notice: inBoth((language) => lead[language] + code(problem, 700)) });
    return untold;
  }

  #keep({ starter, chat }: BareTurn["context"], said: string, answered: string): void {
    const { memory, conversationDays, mask } = this.options;
    const kept = (text: string): string =>
      conversationDays > 0 ? head(withoutSecrets(text, mask), KEPT_LENGTH).trim() : "";
    const exchange = { said: kept(said), answered: kept(answered) };
    memory.addExchange(scopeOf(starter, chat), exchange, Date.now() - conversationDays * DAY);
  }
}
