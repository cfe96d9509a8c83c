import { rmSync } from "node:fs";
import { loadSettings } from "../config/load.ts";
import { writePrivate } from "../config/private-file.ts";
import { findProfile, type Profile } from "../config/profile.ts";
import { restoreVariables } from "../config/secret-store.ts";
import { messageOf } from "../core/errors.ts";
import { claimApp } from "../doctor/one-app.ts";
import { spawnOwned } from "../processes/spawn.ts";
import { checkSetup } from "../resident/setup.ts";
import { failureFile } from "../service/record.ts";
import { launchDetached } from "./launch.ts";

/** Tells whatever supervises this process to start it again. */
const EXIT_RESTART = 75;
const STOP_SIGNALS = ["SIGTERM", "SIGINT", "SIGHUP"] as const;

export async function run(): Promise<never> {
  const profile = findProfile(process.env);
  // A restart must come back as this profile, whichever is in use by then.
  process.env.ROOST_PROFILE = profile.name;
  const given = { ...process.env };
  const greet =
    process.stdin.isTTY && isBlank(profile) ? await (await import("./init-actions.ts")).firstRun() : undefined;

  const restarts = await reside(profile, greet).catch((error) => {
    if (process.env.ROOST_SERVICE) writePrivate(failureFile(profile), messageOf(error));
    throw error;
  });
  process.exit(restarts ? await handOver(given) : 0);
}

function isBlank(profile: Profile): boolean {
  const { agent, model } = loadSettings(profile.config, process.env);
  return agent === "builtin" && !model.name;
}

/** Resolves to whether a restart was asked for. */
async function reside(profile: Profile, greet?: () => Promise<void>): Promise<boolean> {
  restoreVariables(profile.folder, process.env);
  // The rest of Roost loads while lark-cli answers.
  const [setup, { Resident }] = await Promise.all([checkSetup(process.env), import("../resident/resident.ts")]);
  let onceListening = greet;
  const resident = new Resident(setup, {
    echo: process.env.ROOST_SERVICE ? undefined : (line): void => console.error(line),
    onConnection(connection): void {
      if (process.connected) process.send?.({ connection }, () => undefined);
      if (connection.state !== "listening") return;
      void onceListening?.();
      onceListening = undefined;
    },
  });
  const appId = setup.installation.appId ?? setup.settings.app.id;
  const release = appId ? claimApp(appId, profile) : undefined;
  rmSync(failureFile(profile), { force: true });

  for (const signal of STOP_SIGNALS) process.on(signal, () => resident.stop());
  process.on("uncaughtException", (error) => resident.fail(error));
  await resident.run().finally(release);
  return resident.restarts;
}

/** Sees to it that a new process takes over, with today's code and settings. Resolves to this one's exit code. */
async function handOver(env: NodeJS.ProcessEnv): Promise<number> {
  if (env.ROOST_SERVICE || env.ROOST_SUPERVISED) return EXIT_RESTART;
  const isDetached = process.send !== undefined && !process.connected;
  if (isDetached) return launchDetached(env).then(() => 0);

  // A terminal or a container is waiting for this very process, so it stays.
  const args = [...process.execArgv, process.argv[1] ?? "", "run"];
  for (;;) {
    const child = spawnOwned(process.execPath, args, {
      env: { ...env, ROOST_SUPERVISED: "1" },
      extendEnv: false,
      stdio: ["ignore", "inherit", "inherit"],
      reject: false,
      forceKillAfterDelay: false,
    });
    for (const signal of STOP_SIGNALS) process.removeAllListeners(signal).on(signal, () => child.kill(signal));
    const { exitCode = 1 } = await child;
    if (exitCode !== EXIT_RESTART) return exitCode;
  }
}
