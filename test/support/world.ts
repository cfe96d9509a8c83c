import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished } from "vitest";
import { packagePath } from "../../src/config/package.ts";
import { findProfile } from "../../src/config/profile.ts";
import { textOf } from "../../src/simulator/api/content.ts";
import { put, scratch } from "./files.ts";
import { cliEnvironment, startSimulator } from "./lark-cli.ts";
import { startModel } from "./model.ts";

export const ROOST = packagePath("bin/roost.js");
export const API_KEY = "sk-test-5f1c0d2e9b7a";

/** A simulated Feishu, a scripted model and a throw-away home, around the built `roost`. */
export async function createWorld({ cli = "stand-in", env: moreEnv = {}, config, platform } = {}) {
  const folder = scratch();
  const feishu = await startSimulator(platform);
  const model = await startModel();
  const env = {
    ...(await cliEnvironment(cli, feishu, folder)),
    OPENAI_BASE_URL: model.url,
    OPENAI_API_KEY: API_KEY,
    ROOST_MODEL: "chat",
    ROOST_HOME: join(folder, "state"),
    ROOST_WORKSPACE: join(folder, "workspace"),
    FEISHU_LANGUAGE: "en",
    ...moreEnv,
  };
  const profile = findProfile(env);
  if (config) put(profile.config, JSON.stringify(config));
  const options = { env, extendEnv: false, reject: false };

  const world = {
    folder,
    feishu,
    model,
    env,
    profile,
    workspace: env.ROOST_WORKSPACE,

    roost: (...args) => execa(process.execPath, [ROOST, ...args], options),

    async status() {
      return JSON.parse((await world.roost("status", "--json")).stdout);
    },

    /** Starts `roost run`, or another command line, without waiting. */
    spawn(args = [ROOST, "run"]) {
      const child = execa(process.execPath, args, options);
      const resident = { child, log: "", kill: (signal) => child.kill(signal) && child };
      child.stderr.on("data", (chunk) => {
        resident.log += chunk;
      });
      onTestFinished(async () => {
        child.kill("SIGTERM");
        child.kill("SIGINT");
        await child;
      });
      return resident;
    },

    async run(args) {
      const resident = world.spawn(args);
      await expect.poll(() => resident.log).toMatch(/listening|^roost: /m);
      expect(resident.log).toContain("listening");
      await expect.poll(() => feishu.events.connected).toBe(1);
      return resident;
    },

    /** What the bot has sent: the text of each message, or `[image]` or `[file]`. */
    replies: () => feishu.botMessages().map(shown),

    async repliesWhen(count) {
      await expect.poll(() => world.replies().length).toBeGreaterThanOrEqual(count);
      return world.replies();
    },

    /** Says something and resolves to the next reply. */
    async ask(utterance) {
      const before = world.replies().length;
      feishu.say(typeof utterance === "string" ? { text: utterance } : utterance);
      return (await world.repliesWhen(before + 1))[before];
    },

    async settled() {
      await expect
        .poll(world.status)
        .toMatchObject({ queue: { held: 0, waiting: 0, running: 0 }, outbox: { pending: 0 } });
    },

    uploads: () =>
      feishu
        .botMessages()
        .filter(({ type }) => type === "image" || type === "file")
        .map(({ content }) => feishu.tenant.resources.get(Object.values(JSON.parse(content))[0])),
  };
  return world;
}

export function shown({ type, content }) {
  return type === "image" || type === "file" ? `[${type}]` : textOf(type, content);
}

/** A fault plan that hits the first `times` calls of one route. */
export function failing(route, fault, times = Number.POSITIVE_INFINITY) {
  let left = times;
  return (name) => (name === route && left-- > 0 ? fault : undefined);
}
