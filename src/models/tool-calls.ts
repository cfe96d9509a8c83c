import { randomUUID } from "node:crypto";
import * as z from "zod";
import { parseJson } from "../core/text.ts";
import type { ToolCall } from "../core/transcript.ts";

export const toolCallDelta = z.object({
  index: z.number().nullish(),
  id: z.string().nullish(),
  function: z
    .object({
      name: z.string().nullish(),
      arguments: z.union([z.string(), z.looseObject({}).transform((args) => JSON.stringify(args))]).nullish(),
    })
    .nullish(),
});
export type CallDelta = z.infer<typeof toolCallDelta>;

/** Joins streamed fragments into calls. Providers differ, so an empty field counts as absent. */
export function assembleCalls(deltas: CallDelta[]): ToolCall[] {
  const calls: (ToolCall & Pick<CallDelta, "index">)[] = [];
  for (const { index, id, function: fragment } of deltas) {
    const name = fragment?.name;
    let call = calls.findLast((known) => (typeof index === "number" ? known.index === index : !id || known.id === id));
    // Some providers give every call the same index, or neither index nor id.
    const startsAnother =
      name && call?.name && (id ? id !== call.id : isComplete(call.args) && Boolean(fragment.arguments));
    if (!call || startsAnother) {
      call = { index, id: "", name: "", args: "" };
      calls.push(call);
    }
    call.id ||= id ?? "";
    call.name ||= name ?? "";
    call.args += fragment?.arguments ?? "";
  }

  const named = calls.filter(({ name }) => name);
  return named.map(({ id, name, args }, position) => {
    const isUnique = id && named.findIndex((other) => other.id === id) === position;
    return { id: isUnique ? id : `call_${randomUUID().slice(0, 8)}`, name, args: args.trim() || "{}" };
  });
}

/** The call's arguments, or nothing if they are not a JSON object. */
export function parseArguments(args: string): Record<string, unknown> | undefined {
  return z.looseObject({}).safeParse(parseJson(args)).data;
}

function isComplete(args: string): boolean {
  return parseArguments(args) !== undefined;
}
