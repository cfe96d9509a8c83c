import * as z from "zod";
import type { RunEvent } from "../../core/run.ts";
import type { Toolbox, ToolSpec } from "../../core/tool.ts";
import type { Entry, ToolCall } from "../../core/transcript.ts";
import type { Completion } from "../../models/completion.ts";
import { parseArguments } from "../../models/tool-calls.ts";

/** Runs one reply's calls. Those that write or send keep their place in the order; the rest run together. */
export function runCalls(
  { calls, cutBy }: Completion,
  tools: Toolbox,
  emit: (event: RunEvent) => void,
): Promise<Entry[]> {
  const started: Promise<Entry>[] = [];
  let barrier: Promise<unknown> = Promise.resolve();
  for (const call of calls) {
    const risk = specOf(call.name, tools)?.risk;
    const isOrdered = risk === "write" || risk === "send";
    const cut = call === calls.at(-1) ? cutBy?.en : undefined;
    const result = (isOrdered ? Promise.all(started) : barrier).then(() => runCall(call, cut, tools, emit));
    if (isOrdered) barrier = result;
    started.push(result);
  }
  return Promise.all(started);
}

async function runCall(
  { id: callId, name, args }: ToolCall,
  cut: string | undefined,
  tools: Toolbox,
  emit: (event: RunEvent) => void,
): Promise<Entry> {
  const parsed = parseArguments(args);
  const step = { type: "tool", callId, name, subject: subjectOf(parsed ?? {}, specOf(name, tools)) } as const;
  emit({ ...step, status: "running" });
  const fault = cut
    ? `This call was cut off and did not run: ${cut}. Do the work in smaller calls.`
    : "The arguments are not a valid JSON object.";
  const { ok, output } = parsed && !cut ? await tools.call(name, parsed) : { ok: false, output: fault };
  emit({ ...step, status: ok ? "done" : "failed", output });
  return { role: "tool", callId, text: ok ? output : `Error: ${output}` };
}

function specOf(name: string, { specs }: Toolbox): ToolSpec | undefined {
  return specs.find((spec) => spec.name === name);
}

/** A tool declares its main argument first. It is left whole, since a secret that was cut could not be masked. */
function subjectOf(args: Record<string, unknown>, spec: ToolSpec | undefined): string {
  const declared = spec?.schema instanceof z.ZodObject ? Object.keys(spec.schema.shape) : [];
  return [...declared, ...Object.keys(args)].map((key) => args[key]).find((value) => typeof value === "string") ?? "";
}
