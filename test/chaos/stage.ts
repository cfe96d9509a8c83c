import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { findProfile } from "../../src/config/profile.ts";
import { askResident } from "../../src/resident/control.ts";
import { APP } from "../../src/simulator/ids.ts";
import { routeStandIn } from "../../src/simulator/lark-cli/install.ts";
import { routeRealCli } from "../../src/simulator/real-cli.ts";
import { Simulator } from "../../src/simulator/simulator.ts";
import { GROUP_SCOPE } from "../../src/simulator/tenant.ts";
import { injectFaults } from "./faults.ts";
import { Jobs } from "./jobs.ts";
import { EFFECTS_FILE, startModel } from "./model.ts";
import { People } from "./people.ts";
import { seeded } from "./random.ts";
import { Resident } from "./resident.ts";

/** The run packs months of trouble into minutes, so waits are shorter and catch-up may spend more. */
const settingsFor = (carrier) => ({
  language: "en",
  access: "full",
  memberAccess: "full",
  catchUp: { dailyCalls: 10_000_000 },
  lark: { timeoutSeconds: carrier === "https" ? 3 : 10, reconnectSeconds: 10, probeMinutes: 0.05 },
});

/** Feishu, the model, the people and a resident that has not started yet, all in a throw-away folder. */
export async function buildStage({ seed, chats, carrier, larkCli, rateLimits = false, settings = {}, entry }) {
  const folder = mkdtempSync(join(tmpdir(), "chaos-"));
  const feishu = await Simulator.start({ rateLimits, delayMs: 10 });
  feishu.tenant.scopes.add(GROUP_SCOPE);
  const model = await startModel(seeded(seed, "model"));
  const people = new People(feishu, chats, seeded(seed, "people"));
  const tally = {};
  const note = (what) => {
    tally[what] = (tally[what] ?? 0) + 1;
  };

  const env = {
    PATH: process.env.PATH,
    HOME: join(folder, "home"),
    ...(larkCli
      ? { ...(await routeRealCli(feishu, join(folder, "c"))), LARK_CLI: larkCli }
      : await routeStandIn(feishu.loopback.url, join(folder, "c"))),
    ...(carrier === "https" && { FEISHU_APP_SECRET: APP.secret, FEISHU_DOMAIN: feishu.loopback.url }),
    OPENAI_BASE_URL: model.url,
    OPENAI_API_KEY: "sk-chaos-5f1c0d2e9b7a",
    ROOST_MODEL: "chat",
    ROOST_HOME: join(folder, "state"),
    ROOST_WORKSPACE: join(folder, "workspace"),
  };
  const profile = findProfile(env);
  mkdirSync(dirname(profile.config), { recursive: true });
  writeFileSync(profile.config, JSON.stringify(merged(settingsFor(carrier), settings)), { mode: 0o600 });

  return {
    folder,
    feishu,
    model,
    people,
    jobs: new Jobs(feishu, people, profile, seeded(seed, "jobs")),
    tally,
    note,
    hasRealCli: larkCli !== undefined,
    weather: injectFaults(feishu, people.closed, seeded(seed, "faults"), note),
    resident: new Resident(entry, env, join(folder, "resident.log")),
    effectsFile: join(env.ROOST_WORKSPACE, EFFECTS_FILE),
    /** Only for pacing the run. */
    status: () => askResident(profile, "status").catch(() => undefined),
  };
}

function merged(base, more) {
  if (more?.constructor !== Object) return more;
  return {
    ...base,
    ...Object.fromEntries(Object.entries(more).map(([key, value]) => [key, merged(base?.[key], value)])),
  };
}
