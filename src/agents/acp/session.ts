import type { AccessLevel } from "../../core/access.ts";
import { type Host, MCP_NAME, SessionGone } from "../external/driver.ts";
import { type Rpc, RpcError } from "../external/json-rpc.ts";
import { Session } from "./protocol.ts";

/** ACP leaves the names of modes to each agent. The first that it offers is used. */
const MODES: Record<AccessLevel, string[]> = {
  "read-only": ["read-only", "plan"],
  workspace: ["acceptEdits", "workspace-write", "default", "build"],
  full: ["bypassPermissions", "agent-full-access", "yolo", "default", "build"],
};
const AUTH_REQUIRED = -32000;

export interface Abilities {
  resumeMethod?: string;
  hasMcp: boolean;
}

/** Starts or resumes the session. */
export async function openSession({ setup }: Host, { call }: Rpc, abilities: Abilities): Promise<Session> {
  const { workspace, handle, mcp } = setup;
  const headers = Object.entries(mcp?.headers ?? {}).map(([name, value]) => ({ name, value }));
  const mcpServers = mcp && abilities.hasMcp ? [{ type: "http", name: MCP_NAME, url: mcp.url, headers }] : [];
  if (!handle) return Session.parse(await call("session/new", { cwd: workspace, mcpServers }));
  if (!abilities.resumeMethod) throw new SessionGone();

  const resumed = await call(abilities.resumeMethod, { sessionId: handle, cwd: workspace, mcpServers }).catch(
    (error) => {
      // Each agent has its own code for a session that it does not know.
      throw error instanceof RpcError && error.code !== AUTH_REQUIRED ? new SessionGone() : error;
    },
  );
  return { ...Session.parse(resumed), sessionId: handle };
}

/** Sets the mode and the model. */
export async function configure(host: Host, { call }: Rpc, session: Session): Promise<void> {
  const { model, rules } = host.setup;
  const { sessionId } = session;
  const setOption = (configId: string, value: string): Promise<unknown> =>
    call("session/set_config_option", { sessionId, configId, value });

  const modeOption = optionOf(session, "mode");
  const offered = modeOption?.options ?? session.modes?.availableModes.map(({ id }) => id) ?? [];
  const modeId = MODES[rules.access].find((mode) => offered.includes(mode));
  if (modeId) await (modeOption ? setOption(modeOption.id, modeId) : call("session/set_mode", { sessionId, modeId }));
  else if (rules.access === "read-only") {
    const en = "This agent has no read-only mode. Roost can refuse only the changes that it asks about.";
    host.emit({ type: "notice", notice: { en, zh: "这个智能体没有只读模式，Roost 只能拒绝它主动询问的修改。" } });
  }

  if (!model) return;
  const modelOption = optionOf(session, "model");
  if (!modelOption) throw new Error("it does not offer a choice of models");
  await setOption(modelOption.id, model);
}

export function optionOf(session: Session, category: string): Session["configOptions"][number] | undefined {
  return session.configOptions.find((option) => option.category === category);
}
