import { InvalidArgumentError, Option, program } from "commander";
import { packagePath } from "../../src/config/package.ts";
import { DEFENCES, without } from "./defences.ts";
import { runChaos } from "./run.ts";

const SIZES = {
  full: { messages: 5000, chats: 100, kills: 200 },
  medium: { messages: 600, chats: 20, kills: 20 },
  short: { messages: 200, chats: 20, kills: 8 },
};

const atLeast = (least) => (text) => {
  if (/^\d+$/.test(text) && Number(text) >= least) return Number(text);
  throw new InvalidArgumentError(`It must be a whole number, ${least} or more.`);
};

const given = program
  .name("npm run chaos --")
  .option("--seed <number>", "decides the messages and the faults, but not their timing", atLeast(0), 1)
  .addOption(new Option("--size <name>", "default: full, or short without a defence").choices(Object.keys(SIZES)))
  .option("--messages <number>", "in place of the size's", atLeast(50))
  .option("--chats <number>", "in place of the size's", atLeast(10))
  .option("--kills <number>", "in place of the size's", atLeast(3))
  .addOption(new Option("--carrier <name>", "how calls go out").choices(["https", "lark-cli"]).default("https"))
  .option("--lark-cli <path>", "a real lark-cli, in place of the stand-in", process.env.ROOST_TEST_LARK_CLI)
  .option("--rate-limits", "enforce the platform's rate limits, besides the injected 429s")
  .option("--settings <json>", "laid over the run's config.json", JSON.parse)
  .addOption(new Option("--without <defence>", "run a build that lacks it").choices(Object.keys(DEFENCES)))
  .option("--defences", "run without each defence in turn, and fail unless the checker notices")
  .parse()
  .opts();
const options = { ...SIZES[given.size ?? (given.without || given.defences ? "short" : "full")], ...given };
const { seed, messages, chats, kills, carrier, larkCli } = options;

console.log(
  `Seed ${seed}: ${messages} messages, ${chats} chats, ${kills} kills; ${carrier} carrier, ${larkCli ? "real" : "stand-in"} lark-cli`,
);
const hasPassed = await (options.defences
  ? tryDefences()
  : options.without
    ? without(options.without, runOnce)
    : runOnce(packagePath("bin/roost.js")));
process.exitCode = hasPassed ? 0 : 1;

async function runOnce(entry) {
  const onRound = (round) => round % 20 === 0 && console.log(`${round} of ${kills} kills`);
  const result = await runChaos({ ...options, entry }, { onRound, keepsEvidence: true });
  const print = (count, label) => console.log(`${String(count).padStart(7)}  ${label}`);
  for (const label of Object.keys(result.happened).sort()) print(result.happened[label], label);
  console.log();
  for (const [label, offenders] of Object.entries(result.faults))
    print(offenders.length, [label, ...offenders.slice(0, 5)].join("\n           "));
  print(result.unrecoverable.length, "sent in gaps that cannot be recovered");
  console.log(result.isClean ? "\nPassed." : `\nFailed. The chats and Roost's state are in ${result.folder}`);
  return result.isClean;
}

async function tryDefences() {
  let allNoticed = true;
  for (const [name, { shows }] of Object.entries(DEFENCES)) {
    const { faults } = await without(name, (entry) => runChaos({ ...options, entry }));
    const counts = Object.entries(faults).flatMap(([label, { length }]) => (length > 0 ? `${length} ${label}` : []));
    const isNoticed = shows.some((label) => faults[label].length > 0);
    console.log(
      `Without ${name}: ${counts.join(", ") || "nothing"}${isNoticed ? "" : `. EXPECTED some ${shows.join(" or ")}`}`,
    );
    allNoticed &&= isNoticed;
  }
  return allNoticed;
}
