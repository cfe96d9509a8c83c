import pLimit from "p-limit";
import * as z from "zod";
import { type Agent, EMPTY_RUN, foldRun, type RunEvent, type RunRequest } from "../core/run.ts";
import { clip } from "../core/text.ts";
import type { Toolbox, ToolResult } from "../core/tool.ts";
import { defineTool, type Tool } from "./tool.ts";

const AT_ONCE = 4;
const MAX_IN_A_TURN = 16;
const REPORTS_LENGTH = 18_000;
/** These belong to whoever talks with the user. */
const WITHHELD = ["delegate", "ask_user", "memory_remember", "memory_forget"];
const ROLE =
  "You are doing one sub-task for another agent, which cannot be asked anything. Your answer goes to it and not to the chat, so report your findings in full.";

const schema = z.object({
  tasks: z
    .array(z.string().trim().min(1).max(20_000))
    .min(1)
    .max(8)
    .describe("Each must say all that is needed: it sees nothing of this conversation"),
});

/** For one turn. `agent` must keep no history. Sub-tasks call the turn's own toolbox, so they have no other rights. */
export function delegateTool(agent: Agent, turn: () => RunRequest, emit: (event: RunEvent) => void): Tool {
  const limit = pLimit(AT_ONCE);
  let started = 0;

  async function perform(task: string, number: number): Promise<string> {
    const parent = turn();
    let view = EMPTY_RUN;
    const request: RunRequest = {
      ...parent,
      input: { text: `${ROLE}\n\n${task}`, pictures: [] },
      steering: { take: async (): Promise<undefined> => undefined, onWaiting(): void {} },
      tools: narrowed(parent.tools),
    };
    await agent.run(request, (event) => {
      view = foldRun(view, event);
      if (event.type === "tool") emit({ ...event, callId: `${number}/${event.callId}` });
      else if (event.type === "usage") emit(event);
      // Shows nothing, but tells the watchdog that the turn is alive.
      else emit({ type: "reasoning", delta: "" });
    });
    const failure = view.end?.outcome === "failed" ? [`Failed: ${view.end.reason.en}`] : [];
    return [view.text, ...view.notices.map(({ en }) => en), ...failure].filter(Boolean).join("\n");
  }

  return defineTool({
    name: "delegate",
    description:
      "Run independent sub-tasks side by side, each with a fresh context and your tools, and get their reports. For long reading or research.",
    // Each call that a sub-task makes is weighed by itself.
    risk: "read",
    schema,
    async run({ tasks }, { signal, mask }): Promise<string> {
      if (started + tasks.length > MAX_IN_A_TURN) throw new Error(`A turn may have ${MAX_IN_A_TURN} sub-tasks in all.`);
      const reports = await Promise.all(tasks.map((task) => limit(perform, task, ++started)));
      signal.throwIfAborted();
      const share = Math.floor(REPORTS_LENGTH / tasks.length);
      return reports.map((report, index) => `## Task ${index + 1}\n${clip(mask(report), share)}`).join("\n\n");
    },
  });
}

function narrowed({ specs, call }: Toolbox): Toolbox {
  return {
    specs: specs.filter(({ name }) => !WITHHELD.includes(name)),
    call: async (name, args): Promise<ToolResult> =>
      WITHHELD.includes(name) ? { ok: false, output: `A sub-task cannot use ${name}.` } : call(name, args),
  };
}
