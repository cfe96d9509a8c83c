// The figures that the peers were measured on, by the same method.
import { setTimeout as sleep } from "node:timers/promises";
import { bareNode, memoryOf, quantile, repeat, table } from "./measure.ts";
import { until, withRig } from "./rig.ts";

const ROUND_TRIP_MS = 40;
const STREAM = Array.from({ length: 100 }, (_, n) => `piece ${n}.`.padEnd(15));

export async function headline(options) {
  const bare = await bareNode();
  const row = table("", "n", "Median", "p95", "Floor", "Target");
  const report = (name, values, floor, target) => {
    const verdict =
      target === undefined ? "" : `${target}${Math.round(quantile(values, 0.5)) <= target ? "" : " (missed)"}`;
    row(name, values.length, quantile(values, 0.5), quantile(values, 0.95), floor, verdict);
  };
  await withRig(options, (rig) => turns(rig, report));
  await withRig(options, (rig) => bursts(rig, report));
  // The plain baseline has no start or recovery to speak of.
  if (!options.program) await withRig({ ...options, delayMs: 0 }, (rig) => life(rig, report, bare));
}

async function turns(rig, report) {
  await rig.start();
  const turn = async (reply, first, last) => {
    const before = await rig.quiet();
    let lastTokenAt = 0;
    rig.model.chat = async () => {
      const answer = await reply();
      lastTokenAt = performance.now();
      return answer;
    };
    const sights = [() => true, ({ content }) => content.includes(first), ({ content }) => content.includes(last)];
    const seen = Promise.all(sights.map(rig.shown));
    const sentAt = performance.now();
    rig.feishu.say({ text: "hello" });
    const [sign, text, whole] = await seen;
    return { sign: sign - sentAt, text: text - sentAt, tail: whole - lastTokenAt, calls: (await rig.quiet()) - before };
  };
  const oneLine = (thinkMs) =>
    turn(() => (thinkMs ? sleep(thinkMs, "One line.") : "One line."), "One line.", "One line.");
  const of = (runs, field) => runs.map((run) => run[field]);

  await sleep(3000);
  const first = await oneLine(0);
  const quick = await repeat(21, () => oneLine(0));
  const slow = await repeat(21, () => oneLine(300));
  const streamed = await repeat(5, () => turn(() => ({ pieces: STREAM, everyMs: 50 }), "piece 0.", "piece 99."));
  report("Event to first visible sign, ms", of(quick, "sign"), ROUND_TRIP_MS, 47);
  report("Event to first text, one-line answer, ms", of(quick, "text"), ROUND_TRIP_MS, 87);
  report("The same, first turn after the start, ms", [first.text], ROUND_TRIP_MS);
  report("Event to first text, streamed answer, ms", of(streamed, "text"), ROUND_TRIP_MS, 100);
  report("Last token to complete text, ms", of(slow, "tail"), ROUND_TRIP_MS, 64);
  report("API calls, one line", of(quick, "calls"), 1, 3);
  report("API calls, 5 s stream", of(streamed, "calls"), 1, 10);
}

async function bursts(rig, report) {
  const people = rig.invite(250);
  await rig.start();
  const runs = await repeat(5, async (round) => {
    await rig.quiet(1500);
    const senders = people.slice(50 * round, 50 * round + 50);
    const answered = Promise.all(
      senders.map((from) => rig.shown(({ content }) => content.includes(`Re: from ${from}.`))),
    );
    const sentAt = performance.now();
    for (const from of senders) rig.feishu.say({ text: `from ${from}.`, from });
    const ms = Math.max(...(await answered)) - sentAt;
    await rig.quiet();
    return { ms, ...memoryOf(rig.child.pid) };
  });
  report(
    "50 chats at once, all answered, ms",
    runs.map(({ ms }) => ms),
    ROUND_TRIP_MS,
    460,
  );
  report(
    "Memory after that burst, MB",
    runs.map(({ own }) => own),
    undefined,
    110,
  );
  report(
    "The same, whole process tree, MB",
    runs.map(({ tree }) => tree),
  );
}

async function life(rig, report, bare) {
  const { events } = rig.feishu;
  const starts = await repeat(7, async () => {
    const startedAt = performance.now();
    const [openAt] = await Promise.all([until(() => events.connected > 0), rig.start()]);
    await sleep(3000);
    const memory = memoryOf(rig.child.pid);
    await rig.stop();
    await until(() => events.connected === 0);
    return { ms: openAt - startedAt, ...memory };
  });
  report(
    "Start to an open event connection, ms",
    starts.map(({ ms }) => ms),
    bare.startMs,
    235,
  );
  report(
    "Idle memory above bare Node, MB",
    starts.map(({ own }) => own - bare.megabytes),
    0,
    28,
  );
  report(
    "Idle memory, whole process tree, MB",
    starts.map(({ tree }) => tree),
    bare.megabytes,
  );

  await rig.start();
  const revivals = await repeat(7, async () => {
    await rig.quiet();
    const killedAt = performance.now();
    await rig.stop("SIGKILL");
    await rig.start();
    return (await until(() => events.connected > 0)) - killedAt;
  });
  report("`kill -9` to listening again, ms", revivals, bare.startMs, 500);
}
