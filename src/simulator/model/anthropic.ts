import { newId } from "../ids.ts";
import type { Dialect } from "./scripted.ts";
import type { ChatMessage, ChatRequest } from "./server.ts";

interface Block {
  type: string;
  text?: string;
  content?: string | Block[];
  source?: { media_type: string; data: string };
}

interface Body {
  model: string;
  messages: { role: string; content: string | Block[] }[];
  tools?: { name: string }[];
}

/** The Messages API, as Claude Code uses it. */
export const anthropic: Dialect<Body> = {
  path: "/v1/messages",

  read: ({ model, messages, tools }): ChatRequest => ({
    model,
    tools: tools?.map(({ name }) => ({ function: { name } })),
    messages: messages.flatMap(({ role, content }): ChatMessage[] => {
      if (typeof content === "string") return [{ role, content }];
      const results = content.filter(({ type }) => type === "tool_result");
      const rest = content.filter((block) => !results.includes(block));
      return [
        ...results.map((result) => ({ role: "tool", content: partsOf(result.content ?? "") })),
        ...(rest.length > 0 ? [{ role, content: partsOf(rest) }] : []),
      ];
    }),
  }),

  write({ pieces, calls, hangs }, { model }, send): void {
    const usage = { input_tokens: 10, output_tokens: 5 };
    send("message_start", {
      message: { id: newId("msg_"), type: "message", role: "assistant", model, content: [], usage },
    });
    const text = { start: { type: "text", text: "" }, deltas: pieces.map((text) => ({ type: "text_delta", text })) };
    const uses = calls.map(([name, args]) => ({
      start: { type: "tool_use", id: newId("toolu_"), name, input: {} },
      deltas: [{ type: "input_json_delta", partial_json: JSON.stringify(args) }],
    }));
    for (const [index, { start, deltas }] of [...(pieces.length > 0 ? [text] : []), ...uses].entries()) {
      send("content_block_start", { index, content_block: start });
      for (const delta of deltas) send("content_block_delta", { index, delta });
      if (hangs) return;
      send("content_block_stop", { index });
    }
    send("message_delta", { delta: { stop_reason: calls.length > 0 ? "tool_use" : "end_turn" }, usage });
    send("message_stop", {});
  },
};

function partsOf(content: string | Block[]): ChatMessage["content"] {
  if (typeof content === "string") return content;
  return content.map(({ type, text, source }) =>
    source ? { type, image_url: { url: `data:${source.media_type};base64,${source.data}` } } : { type, text },
  );
}
