import type { ToolStep } from "../../core/run.ts";
import { subjectOf } from "../external/describe.ts";
import type { Host } from "../external/driver.ts";
import type { Message } from "./protocol.ts";

/** Reports what Pi says and does. */
export function translator(host: Host): (message: Message) => void {
  const steps = new Map<string, Omit<ToolStep, "status">>();
  return (message) => {
    switch (message.type) {
      case "message_start":
        host.beginMessage();
        break;
      case "message_update": {
        const { type, delta } = message.assistantMessageEvent;
        host.emit({ type: type === "text_delta" ? "text" : "reasoning", delta });
        break;
      }
      case "message_end": {
        const { model, usage } = message.message;
        const inputTokens = usage.input + usage.cacheRead + usage.cacheWrite;
        host.emit({ type: "usage", model, inputTokens, outputTokens: usage.output });
        break;
      }
      case "auto_retry_start":
        host.retractMessage();
        break;
      case "tool_execution_start": {
        const step = { callId: message.toolCallId, name: message.toolName, subject: subjectOf(message.args) };
        steps.set(step.callId, step);
        host.emit({ type: "tool", ...step, status: "running" });
        break;
      }
      case "tool_execution_end": {
        const step = steps.get(message.toolCallId);
        steps.delete(message.toolCallId);
        const status = message.isError ? "failed" : "done";
        if (step) host.emit({ type: "tool", ...step, status, output: message.result.content });
        break;
      }
    }
  };
}
