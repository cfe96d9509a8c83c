// Stands for Roost in the test that kills it: runs the turn that is described on its input.
import { json } from "node:stream/consumers";
import { openCodingAgents } from "../../src/agents/external/agents.ts";

const { name, text, env, workspace, attachments } = await json(process.stdin);
const ignore = () => {};
const agents = openCodingAgents({
  commands: { claude: "claude", codex: "codex", pi: "pi" },
  acp: { opencode: { command: ["opencode", "acp"] } },
  maxProcesses: 1,
  idleMs: 1000,
  env,
  ownSecrets: [],
  secretStores: [],
  forbiddenPrograms: [],
  handles: { get: ignore, set: ignore },
  log: { warn: ignore },
});
const request = {
  session: "s1",
  workspace,
  attachments,
  access: "full",
  starter: { id: "ou_owner", role: "owner" },
  signal: new AbortController().signal,
  input: { text, pictures: [] },
  steering: { onWaiting: ignore },
  tools: { specs: [] },
  willAct: ignore,
};
await agents.get(name).run(request, ignore);
