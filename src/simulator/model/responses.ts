import { newId } from "../ids.ts";
import type { Dialect } from "./scripted.ts";
import type { ChatMessage, ChatRequest } from "./server.ts";

type Content = string | { type: string; text?: string; image_url?: string }[];

interface Body {
  model: string;
  input: { type: string; role?: string; content?: Content; output?: Content }[];
  tools?: { name?: string; tools?: { name: string }[] }[];
}

/**
 * The Responses API, as Codex uses it. A script names a tool in a namespace as `namespace.tool`, and gives a
 * free-form tool its text as `{ input }`.
 */
export const responses: Dialect<Body> = {
  path: "/v1/responses",

  read: ({ model, input, tools }): ChatRequest => ({
    model,
    tools: tools
      ?.flatMap(({ name, tools }) => tools?.map((tool) => `${name}.${tool.name}`) ?? name ?? [])
      .map((name) => ({ function: { name } })),
    messages: input.map(({ role = "assistant", content, output }) =>
      output === undefined ? { role, content: partsOf(content ?? "") } : { role: "tool", content: partsOf(output) },
    ),
  }),

  write({ pieces, calls, hangs }, _body, send): void {
    const id = newId("resp_");
    send("response.created", { response: { id } });
    if (pieces.length > 0) {
      const item = { type: "message", id: newId("msg_"), role: "assistant", content: [] };
      send("response.output_item.added", { item });
      for (const delta of pieces) send("response.output_text.delta", { item_id: item.id, delta });
      if (hangs) return;
      send("response.output_item.done", {
        item: { ...item, content: [{ type: "output_text", text: pieces.join("") }] },
      });
    }
    for (const [path, args] of calls) {
      const [name, namespace] = path.split(".").reverse();
      const call =
        "input" in args
          ? { type: "custom_tool_call", input: args.input }
          : { type: "function_call", arguments: JSON.stringify(args) };
      send("response.output_item.done", { item: { ...call, call_id: newId("call_"), name, namespace } });
    }
    send("response.completed", { response: { id, usage: { input_tokens: 10, output_tokens: 5, total_tokens: 15 } } });
  },
};

function partsOf(content: Content): ChatMessage["content"] {
  if (typeof content === "string") return content;
  return content.map(({ type, text, image_url: url }) => (url ? { type, image_url: { url } } : { type, text }));
}
