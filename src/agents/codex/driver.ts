import type { AgentSession } from "../../core/run.ts";
import { type Deferred, deferred } from "../../core/waiting.ts";
import { Trouble } from "../../core/words.ts";
import {
  type Connection,
  type Driver,
  type Host,
  MAX_LISTED_SESSIONS,
  type Prompt,
  SessionGone,
} from "../external/driver.ts";
import { handler, RpcError, startRpc } from "../external/json-rpc.ts";
import { eventHandlers, type ThreadState } from "./events.ts";
import { Config, Models, Thread, Threads, TurnEvent } from "./protocol.ts";
import { requestHandlers } from "./requests.ts";
import { threadSettings } from "./settings.ts";

export function codexDriver(command: string): Driver {
  return {
    title: "Codex",
    command: [command],
    // Where it may write, it can make files that later run as code.
    confinesAt: process.platform === "win32" ? [] : ["read-only"],
    gatesEveryCall: false,
    // Its sandbox cannot open a folder for reading inside one that is denied, as the attachments are.
    // A member has no commands to search with.
    borrowedTools: ["read", "grep", "find", "ls"],
    connect,
    resumeArgs: (handle): string[] => ["resume", handle],
  };
}

async function connect(host: Host): Promise<Connection> {
  const { setup } = host;
  const thread: ThreadState = { model: "", running: new Map() };
  let turn: Deferred | undefined;

  const { program, call, notify } = await startRpc(host, ["app-server"], {
    ...eventHandlers(host, thread),
    ...requestHandlers(host, thread.running),
    "turn/started": handler(TurnEvent, ({ threadId, turn: { id } }) => {
      if (threadId === thread.id) thread.turnId = id;
    }),
    "turn/completed": handler(TurnEvent, ({ threadId, turn: { status, error } }) => {
      if (threadId !== thread.id) return;
      thread.turnId = undefined;
      host.settle();
      if (status === "completed") turn?.resolve();
      else turn?.reject(new Error(error?.message ?? `the turn ended as ${status}`));
    }),
  });
  await call("initialize", { clientInfo: { name: "roost", version: "1" }, capabilities: { experimentalApi: true } });
  notify("initialized");

  const readConfig = async (): Promise<Config> => Config.parse(await call("config/read", { cwd: setup.workspace }));
  const listModels = async (): Promise<Models["data"]> => Models.parse(await call("model/list", {})).data;

  async function openThread(): Promise<string> {
    const settings = threadSettings(setup, await readConfig());
    const opening = setup.handle
      ? call("thread/resume", { ...settings, threadId: setup.handle, excludeTurns: true })
      : call("thread/start", settings);
    const opened = Thread.parse(
      await opening.catch((error) => {
        if (!(error instanceof RpcError)) throw error;
        if (/no rollout found|invalid (thread|session) id/.test(error.message)) throw new SessionGone();
        const cause = /bwrap: .*/.exec(error.message)?.[0];
        throw cause ? noSandbox(cause) : error;
      }),
    );
    thread.model = opened.model;
    host.remember(opened.thread.id);
    return opened.thread.id;
  }

  async function runTurn(method: string, params: object): Promise<void> {
    thread.id ??= await openThread();
    turn = deferred();
    await call(method, { threadId: thread.id, ...params });
    await program.until(turn.promise);
  }

  return {
    prompt: (prompt): Promise<void> => runTurn("turn/start", { input: inputOf(prompt) }),
    async steer(prompt): Promise<boolean> {
      if (!thread.turnId) return false;
      const steering = call("turn/steer", {
        threadId: thread.id,
        expectedTurnId: thread.turnId,
        input: inputOf(prompt),
      });
      return steering.then(
        () => true,
        () => false,
      );
    },
    interrupt: (): Promise<unknown> => call("turn/interrupt", { threadId: thread.id, turnId: thread.turnId }),
    models: async (): Promise<string[]> => (await listModels()).map(({ model }) => model),
    async defaultModel(): Promise<string | undefined> {
      const { config } = await readConfig();
      return config.model ?? (await listModels()).find(({ isDefault }) => isDefault)?.model;
    },
    compact: (): Promise<void> => runTurn("thread/compact/start", {}),
    async listSessions(): Promise<AgentSession[]> {
      const query = { cwd: setup.workspace, limit: MAX_LISTED_SESSIONS, sortKey: "updated_at" };
      return Threads.parse(await call("thread/list", query)).data.map(({ id, name, preview, updatedAt }) => ({
        handle: id,
        title: name ?? preview,
        updatedAt: updatedAt * 1000,
      }));
    },
    hasBackgroundWork: (): boolean => thread.turnId !== undefined || thread.running.size > 0,
  };
}

function noSandbox(cause: string): Trouble {
  return new Trouble({
    en: `Codex's sandbox cannot start here (${cause}). Allow user namespaces, or choose another agent with \`/agent\`.`,
    zh: `Codex 的沙箱无法在这里启动（${cause}）。请允许创建用户命名空间，或用 \`/agent\` 换一个智能体。`,
  });
}

function inputOf({ text, pictures }: Prompt): object[] {
  const images = pictures.map(({ mimeType, data }) => ({ type: "image", url: `data:${mimeType};base64,${data}` }));
  return [...images, { type: "text", text }];
}
