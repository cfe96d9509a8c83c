import { join } from "node:path";
import { execa } from "execa";
import { describe, onTestFinished } from "vitest";
import { routeStandIn } from "../../src/simulator/lark-cli/install.ts";
import { routeRealCli } from "../../src/simulator/real-cli.ts";
import { Simulator } from "../../src/simulator/simulator.ts";

export const REAL_CLI = process.env.ROOST_TEST_LARK_CLI;

/** Declares the suite twice. The run with a real lark-cli is reported as skipped unless one is named. */
export function withEachCli(title, suite) {
  describe(`${title} (stand-in)`, () => suite("stand-in"));
  describe.skipIf(!REAL_CLI)(`${title} (real lark-cli)`, () => suite("real"));
}

export async function startSimulator(options = {}) {
  const simulator = await Simulator.start(options);
  onTestFinished(() => simulator.close());
  return simulator;
}

/** A whole environment, with a throw-away HOME, in which the chosen lark-cli reaches only the simulator. */
export async function cliEnvironment(cli, simulator, folder) {
  const base = { PATH: process.env.PATH, HOME: join(folder, "home") };
  if (cli === "stand-in") return { ...base, ...(await routeStandIn(simulator.loopback.url, join(folder, "c"))) };
  const env = { ...base, ...(await routeRealCli(simulator, join(folder, "c"))), LARK_CLI: REAL_CLI };
  onTestFinished(async () => {
    await execa(REAL_CLI, ["event", "stop", "--force"], { env, extendEnv: false, reject: false });
  });
  return env;
}
