import type { RunEvent } from "../../core/run.ts";
import type { Toolbox } from "../../core/tool.ts";
import type { Entry, ToolCall } from "../../core/transcript.ts";
import { parseArguments } from "../../models/tool-calls.ts";

/** Runs one reply's calls. Those that write or send keep their place in the order; the rest run together. */
export function runCalls(calls: ToolCall[], tools: Toolbox, emit: (event: RunEvent) => void): Promise<Entry[]> {
  const started: Promise<Entry>[] = [];
  let barrier: Promise<unknown> = Promise.resolve();
  for (const call of calls) {
    const risk = tools.specs.find(({ name }) => name === call.name)?.risk;
    const isOrdered = risk === "write" || risk === "send";
    const result = (isOrdered ? Promise.all(started) : barrier).then(() => runCall(call, tools, emit));
    if (isOrdered) barrier = result;
    started.push(result);
  }
  return Promise.all(started);
}

async function runCall(
  { id: callId, name, args }: ToolCall,
  tools: Toolbox,
  emit: (event: RunEvent) => void,
): Promise<Entry> {
  emit({ type: "tool", callId, name, status: "running" });
  const parsed = parseArguments(args);
  const { ok, output } = parsed
    ? await tools.call(name, parsed)
    : { ok: false, output: "The arguments are not a valid JSON object." };
  emit({ type: "tool", callId, name, status: ok ? "done" : "failed" });
  return { role: "tool", callId, text: ok ? output : `Error: ${output}` };
}
