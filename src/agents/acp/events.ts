import { oneLine } from "../../core/text.ts";
import { callDetail, diffOf, subjectOf } from "../external/describe.ts";
import type { Action, Host } from "../external/driver.ts";
import { type Handlers, handler } from "../external/json-rpc.ts";
import { PermissionRequest, type ToolCall, Update } from "./protocol.ts";

/** ACP does not say when output outside a turn is complete. */
const LATE_QUIET_MS = 1000;

/** Reports what the agent says and does, and answers its permission requests. */
export function eventHandlers(host: Host, isReplaying: () => boolean): Handlers {
  const calls = new Map<string, ToolCall>();
  const quiet = setTimeout(() => host.settle(), LATE_QUIET_MS).unref();
  let messageId: string | undefined;

  /** An update holds only what has changed. */
  function merged(update: ToolCall): ToolCall {
    const changes = Object.entries(update).filter(([, value]) => value !== undefined);
    return { toolCallId: update.toolCallId, ...calls.get(update.toolCallId), ...Object.fromEntries(changes) };
  }

  function report(call: ToolCall): void {
    const status = call.status === "completed" ? "done" : call.status === "failed" ? "failed" : "running";
    if (status === "running") calls.set(call.toolCallId, call);
    else calls.delete(call.toolCallId);
    const subject = subjectOf(call.rawInput ?? {}) || oneLine(call.title ?? "");
    const output = call.content?.map(({ content }) => content?.text ?? "").join("");
    host.emit({ type: "tool", callId: call.toolCallId, name: call.kind ?? "tool", subject, status, output });
  }

  return {
    "session/update": handler(Update, ({ update }) => {
      if (!update || isReplaying()) return;
      quiet.refresh();
      if ("toolCallId" in update) return report(merged(update));
      if (update.messageId !== messageId) host.beginMessage();
      messageId = update.messageId;
      host.emit({
        type: update.sessionUpdate === "agent_message_chunk" ? "text" : "reasoning",
        delta: update.content.text,
      });
    }),

    "session/request_permission": handler(PermissionRequest, async ({ toolCall, options }) => {
      const wanted = (await host.permit(actionOf(merged(toolCall)), true)) ? "reject_once" : "allow_once";
      const option = options.find(({ kind }) => kind === wanted);
      return { outcome: option ? { outcome: "selected", optionId: option.optionId } : { outcome: "cancelled" } };
    }),
  };
}

function actionOf({ kind, title, rawInput, locations = [], content = [] }: ToolCall): Action {
  if (typeof rawInput?.command === "string") return { kind: "command", command: rawInput.command };
  const paths = [...new Set([...locations, ...content].flatMap(({ path }) => path ?? []))];
  if (kind === "execute") return { kind: "command", command: callDetail(title ?? kind, rawInput) };
  if (kind === "edit" || kind === "delete" || kind === "move") {
    const diff = content.map(({ oldText, newText }) => diffOf(oldText, newText)).join("\n");
    return { kind: "write", paths, diff: diff.trim() || callDetail(title ?? kind, rawInput) };
  }
  if ((kind === "read" || kind === "search") && paths.length > 0) return { kind: "read", paths };
  return { kind: "other", detail: callDetail(title ?? "", rawInput) };
}
