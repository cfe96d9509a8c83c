import { renameSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { describe, expect, onTestFinished } from "vitest";
import { packagePath } from "../../src/config/package.ts";
import { findProfile } from "../../src/config/profile.ts";
import { deferred } from "../../src/core/waiting.ts";
import { askResident } from "../../src/resident/control.ts";
import { buttonsOf, textOf } from "../../src/simulator/api/content.ts";
import { APP } from "../../src/simulator/ids.ts";
import { put, scratch } from "./files.ts";
import { cliEnvironment, startSimulator } from "./lark-cli.ts";
import { startModel } from "./model.ts";

export const ROOST = packagePath("bin/roost.js");
const SHIFTED_CLOCK = new URL("shifted-clock.js", import.meta.url);
export const API_KEY = "sk-test-5f1c0d2e9b7a";

/** A simulated Feishu, a scripted model and a throw-away home, around the built `roost`. */
export async function createWorld({ cli = "stand-in", api = "lark-cli", env: moreEnv = {}, config, platform } = {}) {
  const folder = scratch();
  const feishu = await startSimulator(platform);
  const model = await startModel({ models: ["chat", "other"] });
  const env = {
    ...(await cliEnvironment(cli, feishu, folder)),
    OPENAI_BASE_URL: model.url,
    OPENAI_API_KEY: API_KEY,
    ROOST_MODEL: "chat",
    ROOST_HOME: join(folder, "state"),
    ROOST_WORKSPACE: join(folder, "workspace"),
    FEISHU_LANGUAGE: "en",
    ...(api === "https" && { FEISHU_APP_SECRET: APP.secret, FEISHU_DOMAIN: feishu.loopback.url }),
    ...moreEnv,
  };
  const profile = findProfile(env);
  if (config) put(profile.config, JSON.stringify(config));
  const clock = put(join(folder, "clock"), "0");
  const options = { env, extendEnv: false, reject: false };

  const world = {
    folder,
    feishu,
    model,
    env,
    profile,
    workspace: env.ROOST_WORKSPACE,

    roost: (...args) => execa(process.execPath, [ROOST, ...args], options),

    larkCli: (...args) => execa(env.LARK_CLI, args, options),

    /** A process that has ended but has not been reaped is not working. */
    isWorking: async (pid) =>
      /^[^Z]/.test((await execa("ps", ["-o", "stat=", "-p", pid], { reject: false })).stdout.trim()),

    status: async () => (await askResident(profile, "status")) ?? { running: false },

    /** Moves the clocks of Feishu and of the resident, running or not, as sleep does. */
    passTime(ms) {
      feishu.tenant.clockOffsetMs += ms;
      renameSync(put(`${clock}.new`, String(feishu.tenant.clockOffsetMs)), clock);
    },

    /** Starts `roost run`, or another command line, without waiting. */
    spawn(args = ["--import", `${SHIFTED_CLOCK}?${clock}`, ROOST, "run"]) {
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

    /** What the bot has sent and finished: the text of each message, or `[image]` or `[file]`. */
    replies: () =>
      feishu
        .botMessages()
        .filter((message) => !isSpinning(message))
        .map(shown),

    /** Resolves to the bot's latest message that shows this text anywhere. */
    async card(pattern) {
      const find = () => feishu.botMessages().findLast(({ type, content }) => textOf(type, content).match(pattern));
      await expect.poll(find).toBeDefined();
      return find();
    },

    /** The counted calls that `work` leads to, by route. */
    async callsOf(work) {
      const before = feishu.gateway.calls.length;
      await work();
      await world.settled();
      return feishu.gateway.calls.slice(before).flatMap(({ route, counted }) => (counted ? [route] : []));
    },

    /** Resolves once the calls of the start have been made, and presses are heard. */
    async warm() {
      const routes = () => feishu.gateway.calls.map(({ route }) => route);
      await expect.poll(routes).toEqual(expect.arrayContaining(["bot", "card-create"]));
      await expect.poll(world.status).toMatchObject({ hearsButtons: true, catchUp: { due: 0 } });
    },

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

/** Declares the suite once for each way in which calls go out. */
export function withEachCarrier(title, suite) {
  for (const api of ["lark-cli", "https"]) describe(`${title} (${api})`, () => suite(api));
}

/** A card's own Markdown, without its title, steps and footer. */
export function shown({ type, content }) {
  if (type === "image" || type === "file") return `[${type}]`;
  if (type !== "interactive") return textOf(type, content);
  return JSON.parse(content).body.elements.find(({ tag }) => tag === "markdown").content;
}

export function isSpinning({ type, content }) {
  return type === "interactive" && buttonsOf(content).some(({ value }) => value.command === "/stop");
}

/** A fault plan that hits the first `times` calls of one route. */
export function failing(route, fault, times = Number.POSITIVE_INFINITY) {
  let left = times;
  return (name) => (name === route && left-- > 0 ? fault : undefined);
}

/** A promise that a test resolves, to hold the model back until then. */
export function gate() {
  const { promise, resolve } = deferred();
  return Object.assign(promise, { open: resolve });
}
