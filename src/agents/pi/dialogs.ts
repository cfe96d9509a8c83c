import { type Arguments, callDetail, diffOf } from "../external/describe.ts";
import { type Action, type Host, MCP_NAME } from "../external/driver.ts";
import { type Dialog, Edits, ToolCall } from "./protocol.ts";
import { ALLOWED, GATE } from "./signals.ts";

/** Answers Roost's extension, and puts the dialogs of the user's own extensions to a person. */
export async function answerDialog(host: Host, dialog: Dialog): Promise<object> {
  const { method, title, message, placeholder, options } = dialog;
  if (title === GATE) {
    const { toolName, input } = ToolCall.parse(JSON.parse(placeholder));
    return { value: (await host.permit(actionOf(toolName, input))) ?? ALLOWED };
  }
  if (method === "confirm")
    return { confirmed: !(await host.permit({ kind: "other", detail: `${title}\n${message}` })) };
  const value = await host.ask({ text: title, options });
  return value === undefined ? { cancelled: true } : { value };
}

function actionOf(name: string, input: Arguments): Action {
  const paths = [String(input.path)];
  switch (name) {
    case "read":
    case "grep":
    case "find":
    case "ls":
      return { kind: "read", paths };
    case "write":
      return { kind: "write", paths, diff: diffOf("", input.content) };
    case "edit": {
      const diffs = Edits.parse(input.edits).map(({ oldText, newText }) => diffOf(oldText, newText));
      return { kind: "write", paths, diff: diffs.join("\n\n") };
    }
    case "bash":
    case "powershell":
      return { kind: "command", command: String(input.command) };
    default:
      return name.startsWith(`mcp__${MCP_NAME}__`)
        ? { kind: "harmless" }
        : { kind: "other", detail: callDetail(name, input) };
  }
}
