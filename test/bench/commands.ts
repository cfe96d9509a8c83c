// The command line, on a profile with 1,000 jobs and 100,000 remembered messages.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DAY } from "../../src/core/time.ts";
import { OWNER_CHAT } from "../../src/simulator/ids.ts";
import { bareNode, quantile, repeat, table, timed } from "./measure.ts";
import { withRig } from "./rig.ts";
import { seedJobs, seedMemory } from "./seeds.ts";

/** Those on one line undo each other, and so take turns. */
const COMMANDS = [
  ["--version"],
  ["status"],
  ["logs"],
  ["ps"],
  ["profile list"],
  ["config get model"],
  ["config set concurrency 20", "config unset concurrency"],
  ["jobs list"],
  ["jobs show job-1"],
  [`jobs add --name tea --prompt Tea --every 1d --chat ${OWNER_CHAT} --yes`, "jobs rm tea --purge"],
  ["skills list"],
  ["install ./pack --yes", "list", "remove pack"],
  ["-p hi"],
  ["send hi"],
  ["doctor"],
];

export function commands(options, only = "") {
  return withRig({ ...options, delayMs: 0 }, async (rig) => {
    seedJobs(rig, 1000, Date.now() + DAY);
    seedMemory(rig, 100_000);
    const prompts = join(rig.env.ROOST_WORKSPACE, "pack", "prompts");
    mkdirSync(prompts, { recursive: true });
    writeFileSync(join(prompts, "hello.md"), "Say hello.");

    const run = (line) =>
      rig.cli(...line.split(" ")).catch((error) => {
        // These two report on the resident through their exit code.
        if (!["status", "doctor"].includes(line)) throw error;
      });
    const medians = async (lines) => {
      const rounds = await repeat(5, () => repeat(lines.length, (n) => timed(() => run(lines[n]))));
      return lines.map((_, n) =>
        quantile(
          rounds.map((round) => round[n]),
          0.5,
        ),
      );
    };
    const groups = COMMANDS.filter(([first]) => first.includes(only));
    const timeAll = async () => (await repeat(groups.length, (n) => medians(groups[n]))).flat();

    await rig.start();
    await rig.quiet();
    const beside = await timeAll();
    await rig.stop();
    const alone = await timeAll();

    const row = table("Median of five, ms", "With a resident", "Without");
    row("`node -e ''`", "", (await bareNode()).startMs);
    for (const [n, line] of groups.flat().entries()) row(`\`roost ${line.split(" --")[0]}\``, beside[n], alone[n]);
    const life = ["start", "restart", "stop"];
    const [start, restart, stop] = await medians(life);
    row("`roost start`", "", start);
    row("`roost restart`", restart, "");
    row("`roost stop`", stop, "");
  });
}
