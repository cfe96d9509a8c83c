import { isAbsolute, join } from "node:path";
import picomatch from "picomatch";
import { type Arguments, callDetail, diffOf } from "../external/describe.ts";
import { type Action, type Host, MCP_NAME, TOOL_TIMEOUT_SECONDS } from "../external/driver.ts";
import { Questions, type Request } from "./protocol.ts";

/** A hook sees every tool call, where a permission prompt sees only those that the user's rules do not allow. */
export const HOOKS = {
  PreToolUse: [{ hookCallbackIds: ["gate"], timeout: TOOL_TIMEOUT_SECONDS, onFailure: "block" }],
};

const HARMLESS = new RegExp(`^(TodoWrite|ToolSearch|Task(Create|Get|List|Update|Output|Stop)|mcp__${MCP_NAME}__.+)$`);

/** Answers Claude's requests for leave to use a tool. */
export function openGate(host: Host, isSandboxed: () => Promise<boolean>): (request: Request) => Promise<object> {
  const { access, isMember } = host.setup.rules;
  const approved = new Set<string | undefined>();

  async function beforeTool(name: string, input: Arguments, id: string | undefined): Promise<object> {
    if (name === "AskUserQuestion") return {};
    if (/^(Enter|Exit)PlanMode$/.test(name) && access === "read-only") return decision("Refused: access is read-only.");
    const action = actionOf(name, input, name === "Bash" && !input.dangerouslyDisableSandbox && (await isSandboxed()));
    const { verdict } = host.judge(action);
    // Tools that Roost does not know, such as the user's MCP servers, go by the user's own rules.
    if (action.kind === "other" && verdict === "ask" && access === "workspace" && !isMember) return {};
    const refusal = await host.permit(action);
    if (verdict === "ask" && !refusal) approved.add(id);
    return decision(refusal);
  }

  async function prompted(name: string, input: Arguments, id: string | undefined): Promise<object> {
    if (name === "AskUserQuestion") return { behavior: "allow", updatedInput: { ...input, answers: await ask(input) } };
    const message = id && approved.delete(id) ? undefined : await host.permit(actionOf(name, input, false), true);
    return message ? { behavior: "deny", message } : { behavior: "allow", updatedInput: input };
  }

  async function ask(input: Arguments): Promise<Record<string, string>> {
    const answers: Record<string, string> = {};
    for (const { question, options } of Questions.parse(input.questions)) {
      const answer = await host.ask({ text: question, options: options.map(({ label }) => label) });
      answers[question] = answer ?? "The user did not answer.";
    }
    return answers;
  }

  return (request) =>
    request.subtype === "hook_callback"
      ? beforeTool(request.input.tool_name, request.input.tool_input, request.input.tool_use_id)
      : prompted(request.tool_name, request.input, request.tool_use_id);
}

function decision(refusal: string | undefined): object {
  const permissionDecision = refusal ? "deny" : "allow";
  return { hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision, permissionDecisionReason: refusal } };
}

function actionOf(name: string, input: Arguments, isSandboxed: boolean): Action {
  const path = String(input.file_path ?? input.notebook_path ?? input.path ?? ".").trim();
  switch (name) {
    case "Read":
    case "Grep":
      return { kind: "read", paths: [path] };
    case "Glob": {
      const { base } = picomatch.scan(String(input.pattern));
      return { kind: "read", paths: [isAbsolute(base) ? base : join(path, base)] };
    }
    case "Write":
    case "Edit":
    case "NotebookEdit": {
      const diff = diffOf(input.old_string, input.new_string ?? input.content ?? input.new_source);
      return { kind: "write", paths: [path], diff };
    }
  }
  if (!name.startsWith("mcp__") && typeof input.command === "string") {
    return { kind: "command", command: input.command, isSandboxed };
  }
  // A subagent's own calls come through the hook too.
  const isHarmless = HARMLESS.test(name) || (name === "Agent" && !input.isolation);
  return isHarmless ? { kind: "harmless" } : { kind: "other", detail: callDetail(name, input) };
}
