// Measures, and holds nothing to a time: ROOST_MEASURE=1 npm run test:agents -- latency
import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { REAL } from "./programs.ts";
import { setUp } from "./rig.ts";

const ROUNDS = 21;

test.runIf(process.env.ROOST_MEASURE).each(Object.keys(REAL))("time to first text of a warm %s", async (name) => {
  const children = [];
  const onChild = (message) => children.push(message.process);
  subscribe("child_process", onChild);
  onTestFinished(() => void unsubscribe("child_process", onChild));
  const rig = await setUp(name);
  await rig.run(["Warm."]);

  // Roost's share is from the start of the turn to the prompt's write, and from the text's arrival to its event.
  const { stdin, stdout } = children.find(({ spawnfile }) => spawnfile === name);
  let turn = {};
  let writtenAt = 0;
  let readAt = 0;
  const write = stdin.write.bind(stdin);
  vi.spyOn(stdin, "write").mockImplementation((text) => {
    writtenAt ||= performance.now();
    return write(text);
  });
  stdout.prependListener("data", () => {
    if (!turn.firstTextAt) readAt = performance.now();
  });

  const [totals, shares] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    await sleep(200);
    writtenAt = 0;
    const startedAt = performance.now();
    turn = rig.start(["Hello"]);
    expect((await turn.done).text).toBe("Hello");
    totals.push(turn.firstTextAt - startedAt);
    shares.push(writtenAt - startedAt + (turn.firstTextAt - readAt));
  }
  const summary = (times) => {
    const sorted = times.toSorted((a, b) => a - b).map((time) => time.toFixed(1));
    return `median ${sorted[(ROUNDS - 1) / 2]} ms, most ${sorted.at(-1)} ms`;
  };
  console.log(`${name}: first text: ${summary(totals)}; Roost's share: ${summary(shares)}`);
});
