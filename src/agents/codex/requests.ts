import { callDetail } from "../external/describe.ts";
import { type Action, type Host, MCP_NAME } from "../external/driver.ts";
import { type Handlers, handler } from "../external/json-rpc.ts";
import { ChangeRequest, CommandRequest, Elicitation, type Item, Questions } from "./protocol.ts";

/** Answers what Codex asks of a person. `running` holds the items that have started and not ended. */
export function requestHandlers(host: Host, running: Map<string, Item>): Handlers {
  const decide = async (action: Action): Promise<string> => ((await host.permit(action, true)) ? "decline" : "accept");

  return {
    "item/commandExecution/requestApproval": handler(CommandRequest, async (request) => {
      const { command, networkApprovalContext, additionalPermissions } = request;
      const wanted = networkApprovalContext ?? additionalPermissions;
      const lines = [command, wanted && callDetail("# with", wanted)].filter(Boolean);
      return { decision: await decide({ kind: "command", command: lines.join("\n") }) };
    }),

    "item/fileChange/requestApproval": handler(ChangeRequest, async ({ itemId }) => {
      const changes = running.get(itemId)?.changes ?? [];
      const paths = changes.flatMap(({ path, kind }) => (kind.move_path ? [path, kind.move_path] : [path]));
      return { decision: await decide({ kind: "write", paths, diff: changes.map(({ diff }) => diff).join("\n") }) };
    }),

    "mcpServer/elicitation/request": handler(Elicitation, async ({ serverName, message, _meta }) => {
      const detail = callDetail(`${serverName}: ${message}`, _meta.tool_params);
      const action: Action = serverName === MCP_NAME ? { kind: "harmless" } : { kind: "other", detail };
      return { action: await decide(action), content: {} };
    }),

    // Rights for a whole turn are never granted. Codex then asks for each command.
    "item/permissions/requestApproval": (): object => ({ permissions: {}, scope: "turn" }),

    "item/tool/requestUserInput": handler(Questions, async ({ questions }) => {
      const answers: Record<string, object> = {};
      for (const { id, question, options } of questions) {
        const answer = await host.ask({ text: question, options: options?.map(({ label }) => label) ?? [] });
        if (answer !== undefined) answers[id] = { answers: [answer] };
      }
      return { answers };
    }),
  };
}
