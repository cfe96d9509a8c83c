// With the platform's rate limits on and more work than they let through: how much of the allowance is used, at what CPU. Linux only.
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { table } from "./measure.ts";
import { withRig } from "./rig.ts";

const PER_MINUTE = 1000;
const WINDOW_MS = 60_000;

export function allowance(options) {
  return withRig({ ...options, rateLimits: true }, async (rig) => {
    const people = rig.invite(1500);
    await rig.start();
    await rig.quiet();
    const cpuMs = () =>
      Number(
        readFileSync(`/proc/${rig.child.pid}/stat`, "utf8")
          .split(" ")
          .slice(13, 15)
          .reduce((user, system) => +user + +system),
      ) * 10;
    const [startedAt, cpuBefore] = [Date.now(), cpuMs()];
    for (const from of people) {
      rig.feishu.say({ text: "hello", from });
      await sleep(WINDOW_MS / 2 / people.length);
    }
    await sleep(startedAt + WINDOW_MS - Date.now());
    const cpu = cpuMs() - cpuBefore;

    const calls = rig.feishu.gateway.calls.filter(({ at }) => at >= startedAt && at < startedAt + WINDOW_MS);
    const row = table("API", "Calls in one minute", "Allowance", "Refused");
    for (const name of ["send", "card-create", "card-replace"]) {
      const made = calls.filter(({ route }) => route === name);
      row(name, made.filter(({ code }) => code === 0).length, PER_MINUTE, made.filter(({ code }) => code !== 0).length);
    }
    console.log(`\nThe resident used ${((100 * cpu) / WINDOW_MS).toFixed(0)}% of one core.`);
    await rig.stop("SIGKILL");
  });
}
