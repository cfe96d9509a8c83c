// A built resident between a simulated Feishu and a scripted model, watched from outside.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import { packagePath } from "../../src/config/package.ts";
import { findProfile } from "../../src/config/profile.ts";
import { askResident } from "../../src/resident/control.ts";
import { APP, BOT_ID } from "../../src/simulator/ids.ts";
import { routeStandIn } from "../../src/simulator/lark-cli/install.ts";
import { messageText, serveModel } from "../../src/simulator/model/server.ts";
import { routeRealCli } from "../../src/simulator/real-cli.ts";
import { Simulator } from "../../src/simulator/simulator.ts";
import { openStore } from "../../src/store/store.ts";

export const ROOST = packagePath("bin/roost.js");
export const REAL_CLI = process.env.ROOST_TEST_LARK_CLI;

export async function openRig({
  api = "https",
  delayMs = 40,
  rateLimits = false,
  config = {},
  program = [ROOST, "run"],
} = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "rb-")));
  const feishu = await Simulator.start({ delayMs, rateLimits });
  const model = { chat: (request) => `Re: ${lastQuestion(request)}` };
  const server = await serveModel({ chat: (request) => model.chat(request) });
  const cli = REAL_CLI
    ? { ...(await routeRealCli(feishu, join(folder, "c"))), LARK_CLI: REAL_CLI }
    : await routeStandIn(feishu.loopback.url, join(folder, "c"));
  const env = {
    ...cli,
    ...(api === "https" && {
      FEISHU_APP_ID: APP.id,
      FEISHU_APP_SECRET: APP.secret,
      FEISHU_DOMAIN: feishu.loopback.url,
    }),
    PATH: process.env.PATH,
    ROOST_BENCH_SHIM: process.env.ROOST_BENCH_SHIM,
    HOME: join(folder, "home"),
    OPENAI_BASE_URL: `${server.url}/v1`,
    OPENAI_API_KEY: "k",
    ROOST_MODEL: "chat",
    ROOST_HOME: join(folder, "state"),
    ROOST_WORKSPACE: join(folder, "workspace"),
    FEISHU_LANGUAGE: "en",
  };
  const profile = findProfile(env);
  mkdirSync(profile.folder, { recursive: true });
  writeFileSync(profile.config, JSON.stringify(config));

  const rig = {
    folder,
    feishu,
    model,
    env,
    profile,
    child: undefined,
    status: () => askResident(profile, "status"),

    cli: (...args) =>
      execa(process.execPath, [ROOST, ...args], { env, extendEnv: false, cwd: env.ROOST_WORKSPACE, stdin: "ignore" }),

    /** Resolves, once it says that it is listening, to the time that took. */
    async start() {
      const startedAt = performance.now();
      rig.child = spawn(process.execPath, program, { env, stdio: ["ignore", "ignore", "pipe"] });
      let log = "";
      await new Promise((resolve, reject) => {
        const read = (chunk) => {
          log += chunk;
          if (log.includes("listening")) resolve(rig.child.stderr.off("data", read).resume());
        };
        rig.child.once("exit", () => reject(new Error(log))).stderr.on("data", read);
      });
      return performance.now() - startedAt;
    },

    async stop(signal = "SIGTERM") {
      if (rig.child?.kill(signal)) await once(rig.child, "exit");
    },

    /** Writes to the profile's database before the resident starts. */
    seed(work) {
      const store = openStore(profile.database);
      const result = store.db.transaction(() => work(store));
      store.db.close();
      return result;
    },

    invite: (count) =>
      rig.seed(({ invitations }) =>
        Array.from({ length: count }, (_, n) => {
          invitations.put({ id: `ou_person${n}`, role: "member", name: "" });
          return `ou_person${n}`;
        }),
      ),

    /** Resolves to the moment at which a message of the bot's first passes the test. */
    shown: (test) =>
      new Promise((resolve) => {
        const look = (message) => {
          if (message.senderId !== BOT_ID || !test(message)) return;
          feishu.tenant.off("message", look).off("update", look);
          resolve(performance.now());
        };
        feishu.tenant.setMaxListeners(0).on("message", look).on("update", look);
      }),

    /** Resolves once Feishu has had no call for a while, to the number of counted calls so far. */
    async quiet(ms = 400) {
      for (let seen = -1; seen < feishu.gateway.calls.length; await sleep(ms)) seen = feishu.gateway.calls.length;
      return feishu.gateway.calls.filter(({ counted }) => counted).length;
    },

    async close() {
      await rig.stop();
      if (REAL_CLI) execFileSync(REAL_CLI, ["event", "stop", "--force"], { env, stdio: "ignore" });
      await Promise.all([feishu.close(), server.close()]);
      rmSync(folder, { recursive: true, force: true });
    },
  };
  return rig;
}

export async function withRig(options, work) {
  const rig = await openRig(options);
  return work(rig).finally(rig.close);
}

export function lastQuestion({ messages }) {
  return messageText(messages.findLast(({ role }) => role === "user"));
}

export async function until(test, everyMs = 2) {
  while (!(await test())) await sleep(everyMs);
  return performance.now();
}
