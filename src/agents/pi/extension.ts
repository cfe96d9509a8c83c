// Runs inside Pi, which has no permissions of its own. It is bundled apart from the rest, and decides nothing itself.
import { homedir } from "node:os";
import { resolve } from "node:path";
import { ALLOWED, GATE, MCP_VARIABLE } from "./signals.ts";

interface Pi {
  on(event: "tool_call", handle: (call: ToolCall, context: Context) => Promise<object | undefined>): void;
  registerMcpServer(name: string, config: object): void;
}
interface ToolCall {
  toolName: string;
  input: Record<string, unknown>;
}
interface Context {
  cwd: string;
  ui: { input(title: string, placeholder: string): Promise<string | undefined> };
}

const FILE_TOOLS = ["read", "write", "edit", "grep", "find", "ls"];

export default function roost(pi: Pi): void {
  const servers: Record<string, object> = JSON.parse(process.env[MCP_VARIABLE] ?? "{}");
  delete process.env[MCP_VARIABLE];
  for (const [name, config] of Object.entries(servers)) pi.registerMcpServer(name, config);

  pi.on("tool_call", async ({ toolName, input }, { cwd, ui }) => {
    // Pi reads a path in several ways. An absolute one means to Pi what it means to Roost.
    if (FILE_TOOLS.includes(toolName)) {
      input.path = resolve(
        cwd,
        String(input.path ?? ".")
          .replace(/^@/, "")
          .replace(/^~(?=$|\/)/, homedir),
      );
    }
    const answer = await ui.input(GATE, JSON.stringify({ toolName, input }));
    return answer === ALLOWED ? undefined : { block: true, reason: answer ?? "Refused." };
  });
}
