import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { openCodingAgents } from "../../src/agents/external/agents.ts";
import { EMPTY_RUN, foldRun } from "../../src/core/run.ts";
import { bashTool } from "../../src/tools/shell/tool.ts";
import { openToolbox, TOOLS } from "../../src/tools/toolbox.ts";

let turnId = 0;

export const OWNER = { id: "ou_owner", role: "owner" };
export const MEMBER = { id: "ou_member", role: "member" };

/** A throw-away home, with a workspace and Roost's state in it. */
export function makeFolders() {
  // Not in /tmp, where sandboxes let commands write.
  const root = realpathSync(mkdtempSync("/var/tmp/rt-"));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  const home = join(root, "home");
  const folders = {
    root,
    home,
    tmp: join(root, "tmp"),
    workspace: join(home, "my work"),
    attachments: join(home, ".roost/attachments/chat"),
  };
  for (const folder of Object.values(folders)) mkdirSync(folder, { recursive: true, mode: 0o700 });
  return folders;
}

/** Opens the coding agents, which are stopped when the test ends. */
export function openAgents(options) {
  const agents = openCodingAgents({
    commands: { claude: "claude", codex: "codex", pi: "pi" },
    acp: {},
    maxProcesses: 4,
    idleMs: 600_000,
    ownSecrets: [],
    secretStores: [],
    forbiddenPrograms: [],
    onLateOutput() {},
    log: { info() {}, warn() {}, error() {} },
    ...options,
  });
  onTestFinished(() => agents.stopAll());
  return agents;
}

export function memoryHandles() {
  const saved = new Map();
  return {
    get: (session, agent) => saved.get(`${session} ${agent}`),
    set: (session, agent, handle) => saved.set(`${session} ${agent}`, handle),
  };
}

/** Starts a turn as the conversation would. Await `done` for the turn with all that it showed, asked and sent. */
export function startTurn(agent, text, { pictures = [], decide = () => "denied", answer, env = {}, ...request }) {
  const stopper = new AbortController();
  const waiting = [];
  let onWaiting = () => {};
  const turn = {
    ...EMPTY_RUN,
    events: [],
    approvals: [],
    questions: [],
    sent: [],
    hasActed: false,
    waiting,
    stop: () => stopper.abort(),
    steer(added) {
      waiting.push({ text: added, pictures: [] });
      onWaiting();
    },
  };
  const asker = {
    approve: async (approval) => turn.approvals.push(approval) && decide(approval),
    ask: async (question) => turn.questions.push(question) && answer,
  };
  const { workspace, attachments, access = "workspace", starter = OWNER } = request;
  const willAct = () => (turn.hasActed = true);
  const context = {
    starter,
    chat: { id: "oc_here", type: "direct" },
    workspace,
    files: { access, folders: [workspace], attachments, approved: [], secretStores: [join(attachments, "../..")] },
    urls: { access, hosts: [], typed: [] },
    targets: ["oc_here"],
    modelOrigins: [],
    sender: { sendText: async (markdown) => turn.sent.push(markdown) && "Delivered." },
    asker,
    signal: stopper.signal,
    willAct,
  };
  const bash = bashTool({ env, report() {} });
  const run = agent.run(
    {
      session: "s1",
      turnId: ++turnId,
      access,
      starter,
      signal: stopper.signal,
      input: { text, pictures },
      steering: { take: async () => waiting.shift(), onWaiting: (listener) => (onWaiting = listener) },
      tools: openToolbox([...TOOLS, bash], context, (output) => output),
      asker,
      willAct,
      ...request,
    },
    (event) => {
      turn.events.push(event);
      turn.firstTextAt ??= event.type === "text" ? performance.now() : undefined;
      Object.assign(turn, foldRun(turn, event));
    },
  );
  turn.done = run.then(() => turn);
  return turn;
}

/** The processes whose command line matches `pattern`. */
export function processesWith(pattern) {
  const lines = execFileSync("ps", ["axww", "-o", "pid=", "-o", "ppid=", "-o", "command="], { encoding: "utf8" });
  return lines
    .split("\n")
    .filter((line) => line.match(pattern))
    .map((line) => line.trim().split(/\s+/, 2).map(Number))
    .map(([pid, parent]) => ({ pid, parent }));
}

/** A command that runs for ten minutes, and that no other test's looks like. */
export function longSleep() {
  return `sleep 600.${process.pid}${process.hrtime.bigint() % 1_000_000n}`;
}
