import type { ToolStep } from "../../core/run.ts";
import { subjectOf } from "../external/describe.ts";
import type { Host } from "../external/driver.ts";
import type { Message } from "./protocol.ts";

/** Reports what Claude says and does. */
export function translator(host: Host): (message: Message) => void {
  const steps = new Map<string, Omit<ToolStep, "status">>();
  let model = "";
  let streamedId: string | undefined;
  let isStreaming = false;

  function stream({ event, parent_tool_use_id }: Extract<Message, { type: "stream_event" }>): void {
    if (parent_tool_use_id) return;
    if (event.message) {
      begin();
      streamedId = event.message.id;
      isStreaming = true;
    }
    if (event.type === "message_stop") isStreaming = false;
    if (event.delta?.text) host.emit({ type: "text", delta: event.delta.text });
    if (event.delta?.thinking) host.emit({ type: "reasoning", delta: event.delta.thinking });
  }

  function begin(): void {
    if (isStreaming) host.retractMessage();
    isStreaming = false;
    host.beginMessage();
  }

  function blocks({ type, message, error, parent_tool_use_id }: Extract<Message, { message: object }>): void {
    // An error's text is reported by the result. Other text comes whole when Claude falls back from streaming.
    const isUnseen = type === "assistant" && message.id !== streamedId && !error && !parent_tool_use_id;
    for (const block of message.content) {
      if (block?.type === "text" && isUnseen) {
        begin();
        host.emit({ type: "text", delta: block.text });
      } else if (block?.type === "tool_use") {
        const step = { callId: block.id, name: block.name, subject: subjectOf(block.input) };
        steps.set(block.id, step);
        host.emit({ type: "tool", ...step, status: "running" });
      } else if (block?.type === "tool_result") {
        const step = steps.get(block.tool_use_id);
        steps.delete(block.tool_use_id);
        if (step)
          host.emit({ type: "tool", ...step, status: block.is_error ? "failed" : "done", output: block.content });
      }
    }
  }

  return (message) => {
    if (message.type === "stream_event") stream(message);
    else if (message.type === "assistant" || message.type === "user") blocks(message);
    else if (message.type === "system" && message.subtype === "init") {
      model = message.model ?? model;
      if (message.session_id) host.remember(message.session_id);
    } else if (message.type === "result") {
      const { input_tokens, cache_read_input_tokens, cache_creation_input_tokens, output_tokens } = message.usage;
      const inputTokens = (input_tokens ?? 0) + (cache_read_input_tokens ?? 0) + (cache_creation_input_tokens ?? 0);
      host.emit({ type: "usage", model, inputTokens, outputTokens: output_tokens ?? 0 });
      isStreaming = false;
    }
  };
}
