import type { AgentSession } from "../../core/run.ts";
import { type Connection, type Driver, type Host, MAX_LISTED_SESSIONS, type Prompt } from "../external/driver.ts";
import { startRpc } from "../external/json-rpc.ts";
import { eventHandlers } from "./events.ts";
import { Initialized, PromptResult, type Session, Sessions, Steered } from "./protocol.ts";
import { configure, openSession, optionOf } from "./session.ts";

const NO_PICTURES = { en: "This agent cannot look at pictures.", zh: "这个智能体无法查看图片。" };

/** ACP cannot tell an agent to ask, and by default OpenCode does not. At `full`, Roost answers for the user. */
const ASK_FIRST = { OPENCODE_PERMISSION: JSON.stringify({ bash: "ask", webfetch: "ask", external_directory: "ask" }) };

/** An ACP agent asks only about what it chooses to, so Roost cannot confine it. */
export function acpDriver(title: string, program: Pick<Driver, "command" | "env">): Driver {
  return { title, ...program, env: { ...ASK_FIRST, ...program.env }, confinesAt: [], gatesEveryCall: false, connect };
}

async function connect(host: Host): Promise<Connection> {
  let session: Session | undefined;
  let isPrompting = false;
  // Loading a session replays its history.
  const rpc = await startRpc(
    host,
    [],
    eventHandlers(host, () => session === undefined),
  );
  const { agentCapabilities: can, _meta } = Initialized.parse(
    await rpc.call("initialize", { protocolVersion: 1, clientCapabilities: {} }),
  );
  const resumeMethod = can?.sessionCapabilities?.resume
    ? "session/resume"
    : can?.loadSession
      ? "session/load"
      : undefined;
  const abilities = { resumeMethod, hasMcp: can?.mcpCapabilities?.http ?? false };

  function blocksOf({ text, pictures }: Prompt): object[] {
    const seesPictures = can?.promptCapabilities?.image;
    if (pictures.length > 0 && !seesPictures) host.emit({ type: "notice", notice: NO_PICTURES });
    return [
      { type: "text", text },
      ...(seesPictures ? pictures.map((picture) => ({ type: "image", ...picture })) : []),
    ];
  }

  async function steer(prompt: Prompt): Promise<boolean> {
    if (!isPrompting) return false;
    const params = { sessionId: session?.sessionId, prompt: blocksOf(prompt) };
    return rpc.call("_session/steering", params).then(
      (reply) => Steered.parse(reply).outcome !== "failed",
      () => false,
    );
  }

  return {
    async prompt(prompt): Promise<void> {
      if (!session) {
        session = await openSession(host, rpc, abilities);
        if (session.sessionId) host.remember(session.sessionId);
        await configure(host, rpc, session);
      }
      isPrompting = true;
      host.beginMessage();
      const reply = await rpc.call("session/prompt", { sessionId: session.sessionId, prompt: blocksOf(prompt) });
      isPrompting = false;
      const { stopReason, usage } = PromptResult.parse(reply);
      const model = host.setup.model ?? optionOf(session, "model")?.currentValue ?? "";
      if (usage) host.emit({ type: "usage", model, ...usage });
      // Some agents end a turn as cancelled when they are refused something.
      if (stopReason !== "end_turn" && stopReason !== "cancelled") throw new Error(`it stopped early (${stopReason})`);
    },
    steer: _meta?.steering?.supported ? steer : undefined,
    interrupt: async (): Promise<void> => rpc.notify("session/cancel", { sessionId: session?.sessionId }),
    models: async (): Promise<string[]> => optionOf(await openSession(host, rpc, abilities), "model")?.options ?? [],
    defaultModel: async (): Promise<string | undefined> =>
      optionOf(await openSession(host, rpc, abilities), "model")?.currentValue,
    async listSessions(): Promise<AgentSession[]> {
      if (!can?.sessionCapabilities?.list) return [];
      const { sessions } = Sessions.parse(await rpc.call("session/list", { cwd: host.setup.workspace }));
      return sessions.slice(0, MAX_LISTED_SESSIONS).map(({ sessionId, title = "", updatedAt = "" }) => ({
        handle: sessionId,
        title,
        updatedAt: Date.parse(updatedAt) || 0,
      }));
    },
  };
}
