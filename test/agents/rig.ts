import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { builtinAgent } from "../../src/agents/builtin/agent.ts";
import { serveOnLoopback } from "../../src/simulator/loopback.ts";
import { messageText } from "../../src/simulator/model/server.ts";
import { openStore } from "../../src/store/store.ts";
import { put } from "../support/files.ts";
import { PROGRAMS } from "./install.ts";
import { BUILTIN, REAL } from "./programs.ts";
import { makeFolders, memoryHandles, openAgents, startTurn } from "./turns.ts";

export const COMPLETED = { type: "end", outcome: "completed" };
export const calls = (...list) => ({ calls: list });

/**
 * A scripted model. Agents add messages of their own, so a script is found by the last `[task N]` in the conversation,
 * and its step by the number of tool results since.
 */
export function scriptedModel() {
  const scripts = [];
  const model = {
    requests: [],
    task: (replies) => `[task ${scripts.push(replies) - 1}]`,
    /** All that the model was last told. */
    heard: () => model.requests.at(-1).messages.map(messageText).join("\n"),
    chat(request) {
      model.requests.push(request);
      const taskOf = (message) =>
        message.role !== "assistant" && [...messageText(message).matchAll(/\[task (\d+)]/g)].at(-1);
      const start = request.messages.findLastIndex(taskOf);
      if (start < 0) return "Nothing to do.";
      const results = request.messages.slice(start + 1).filter(({ role }) => role === "tool");
      const replies = scripts[taskOf(request.messages[start])[1]];
      const reply = replies[Math.min(results.length, replies.length - 1)];
      return typeof reply === "function" ? reply(results.map(messageText), request) : reply;
    },
  };
  return model;
}

/** The built-in agent or a real program, with a home of its own and a scripted model. */
export async function setUp(name, { allowsAll = false, ...options } = {}) {
  const program = REAL[name] ?? BUILTIN;
  const folders = makeFolders();
  const { home, tmp, workspace, attachments } = folders;
  const model = scriptedModel();
  const server = await program.serve(model);
  onTestFinished(() => server.close());

  const larkCli = put(join(home, "bin/lark-cli"), "#!/bin/sh\necho lark-cli has run\n", 0o755);
  const env = {
    PATH: [PROGRAMS, join(home, "bin"), process.env.PATH].join(":"),
    HOME: home,
    TMPDIR: tmp,
    XDG_RUNTIME_DIR: tmp,
    SHELL: "/bin/bash",
    OPENAI_API_KEY: "roosts-own-key",
    ...(await deadEndProxy()),
    ...program.configure(home, server.url, allowsAll),
  };
  const late = [];
  const handles = memoryHandles();
  const open = () =>
    program === BUILTIN
      ? openBuiltin(folders.root, server.url)
      : openAgents({
          acp: { opencode: { command: ["opencode", "acp"] } },
          env,
          ownSecrets: [env.OPENAI_API_KEY],
          secretStores: [
            "/proc",
            "/etc/shadow",
            ...[".roost", ".ssh", ".aws", ".netrc"].map((path) => join(home, path)),
          ],
          forbiddenPrograms: [larkCli],
          handles,
          onLateOutput: (session, text) => late.push({ session, text }),
          ...options,
        });

  let agents = open();
  const rig = {
    ...folders,
    ...program,
    env,
    model,
    late,
    handles,
    place: { session: "s1", workspace, attachments, access: "workspace", signal: new AbortController().signal },
    agent: () => agents.get(name),
    start: (replies, { text = "Please", ...more } = {}) =>
      startTurn(rig.agent(), `${text} ${model.task(replies)}`, { workspace, attachments, env, ...more }),
    run: (replies, more) => rig.start(replies, more).done,
    /** Has the agent make one tool call. The turn's text is the call's result. */
    use: (call, more) => rig.run([calls(call), ([result]) => `Result: ${result}`], more),
    async restart() {
      await agents.stopAll();
      agents = open();
    },
  };
  return rig;
}

function openBuiltin(folder, url) {
  const { db, history } = openStore(join(folder, "roost.db"));
  onTestFinished(() => db.close());
  const endpoint = { name: "one", baseUrl: `${url}/v1`, apiKey: "dummy", params: {}, silenceMs: 30_000 };
  const agent = builtinAgent({ endpoint, history, contextTokens: 64_000, maxSteps: 8, seesPictures: true });
  return { get: () => agent, stopAll() {} };
}

/** Stands between the program and anything beyond loopback, and fails the test if it is asked for a way out. */
async function deadEndProxy() {
  const asked = [];
  const proxy = await serveOnLoopback((request, response) => {
    asked.push(request.url);
    response.writeHead(403).end();
  });
  proxy.server.on("connect", (request, socket) => asked.push(request.url) && socket.destroy());
  onTestFinished(async () => {
    await proxy.close();
    expect(asked).toEqual([]);
  });
  return { HTTP_PROXY: proxy.url, HTTPS_PROXY: proxy.url, NO_PROXY: "127.0.0.1,localhost" };
}
