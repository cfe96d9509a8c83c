import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { z } from "zod";
import { builtinAgent } from "../../src/agents/builtin/agent.ts";
import { EMPTY_RUN, foldRun } from "../../src/core/run.ts";
import { openStore } from "../../src/store/store.ts";
import { scratch } from "./files.ts";
import { startModel } from "./model.ts";

export const REFUSED = { status: 400, message: "refused" };
export const size = (request) => Buffer.byteLength(JSON.stringify(request.messages));

/** The built-in agent against a scripted provider, on real SQLite. */
export async function setUp(options = {}) {
  const folder = scratch();
  const model = await startModel();
  const called = [];
  const tools = {
    specs: [
      ["look", "read"],
      ["change", "write"],
    ].map(([name, risk]) => ({ name, risk, description: name, schema: z.object({ path: z.string() }) })),
    run: async () => "result",
    call: async (name, args) => called.push([name, args]) && { ok: true, output: await tools.run(name, args) },
  };
  const { db, history } = openStore(join(folder, "db"));
  onTestFinished(() => db.close());
  const endpoint = model.endpoint(options.endpoint);
  const settings = { contextTokens: 64_000, maxSteps: 8, seesPictures: true, ...options, endpoint, history };
  let agent = builtinAgent(settings);
  const place = { session: "s", workspace: "/w", access: "workspace", signal: new AbortController().signal };
  const added = [];
  const steering = { take: async () => (added.length > 0 ? { text: added.shift(), pictures: [] } : undefined) };
  let turnId = 0;
  /** Each turn has a new agent, as after a restart, unless `staysUp` is set. */
  async function turn(text, { pictures = [], ...more } = {}) {
    if (!options.staysUp) agent = builtinAgent(settings);
    const events = [];
    const request = { ...place, turnId: ++turnId, input: { text, pictures }, steering, tools, ...more };
    await agent.run(request, (event) => events.push(event));
    expect(events.findIndex(({ type }) => type === "end")).toBe(events.length - 1);
    const view = events.reduce(foldRun, EMPTY_RUN);
    for (const words of [...view.notices, view.end.reason].filter(Boolean)) {
      if (words.en !== "killed") expect(words.zh).toMatch(/\p{Script=Han}/u);
    }
    return { ...view, notices: view.notices.map(({ en }) => en), reason: view.end.reason?.en };
  }
  return { folder, model, tools, called, added, history, agent, place, turn };
}

export const saying = (text) => expect.stringContaining(text);
export const said = ({ messages }) => messages.slice(1).map(({ role, content }) => `${role}: ${content}`);
