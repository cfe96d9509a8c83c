import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { findProfile } from "../../src/config/profile.ts";
import { masking } from "../../src/core/secrets.ts";
import { Gateway } from "../../src/extensions/mcp/gateway.ts";
import { Outfitter } from "../../src/extensions/outfitter.ts";
import { LarkSkills } from "../../src/skills/lark.ts";
import { Memory } from "../../src/store/memory.ts";
import { openStore } from "../../src/store/store.ts";
import { scratch } from "./files.ts";

export const KEY = "roosts-own-key-1234";
export const IN_GROUP = { chat: { id: "oc_group", type: "group" } };
export const AS_MEMBER = { starter: { id: "ou_member", role: "member" }, access: "read-only" };
export const skillFile = (name, description = `About ${name}`) =>
  `---\nname: ${name}\ndescription: ${description}\n---\nBody of ${name}\n`;

/** A profile and a workspace, with the real outfitter round an agent that is the test itself. */
export function openHome({ env: moreEnv, ...more } = {}) {
  const root = scratch();
  const env = { PATH: process.env.PATH, HOME: root, ROOST_HOME: join(root, "state"), OPENAI_API_KEY: KEY, ...moreEnv };
  const profile = findProfile(env);
  const workspace = join(root, "workspace");
  for (const folder of [profile.folder, workspace]) mkdirSync(folder, { recursive: true });
  const store = openStore(profile.database);
  store.db.run("PRAGMA synchronous = OFF");
  const memory = new Memory(store.db);
  const gateway = new Gateway(env, store.notes);
  const lark = new LarkSkills(undefined, "1", profile);
  const stock = { profile, lark, memory, gateway: async () => gateway };
  const outfitter = new Outfitter({ ...stock, conversationDays: 30, mask: masking([KEY]), ...more });
  onTestFinished(async () => {
    await gateway.close();
    store.db.close();
  });

  /** `work` gets the turn's `use`. Whoever is asked gives `answer`. */
  async function turn(options = {}, work = () => undefined) {
    const {
      access = "workspace",
      answer = "denied",
      name = "builtin",
      typed = "",
      reply = "",
      tools = [],
      ...who
    } = options;
    const seen = { asked: [], events: [] };
    const context = {
      starter: { id: "ou_owner", role: "owner" },
      chat: { id: "oc_direct", type: "direct" },
      workspace,
      files: { access, folders: [workspace], attachments: join(root, "attachments"), approved: [], secretStores: [] },
      asker: { approve: async (approval) => seen.asked.push(approval) && answer },
      signal: new AbortController().signal,
      willAct() {},
      ...who,
    };
    async function run({ briefing, tools: toolbox }, emit) {
      const use = async (tool, args) => {
        const { ok, output } = await toolbox.call(tool, args);
        return ok ? output : `Error: ${output}`;
      };
      const prompt = [briefing.system, briefing.context].join("\n");
      Object.assign(seen, { prompt, tools: toolbox.specs.map((spec) => spec.name), result: await work(use) });
      emit({ type: "text", delta: reply });
      emit({ type: "end", outcome: "completed" });
    }
    const request = { ...context, access, turnId: 1, session: "s", steering: {} };
    await outfitter.run({ name, agent: { run }, request, tools, context, typed }, (event) => seen.events.push(event));
    return { ...seen, notices: seen.events.flatMap(({ notice }) => notice?.en ?? []) };
  }

  const once = (tool, args, options) => turn(options, (use) => use(tool, args));
  const use = async (...given) => (await once(...given)).result;
  return { root, env, profile, workspace, memory, turn, once, use };
}
