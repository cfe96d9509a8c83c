// Steady use for twenty minutes: memory, handles and disk must stay flat. Linux only.
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { packagePath } from "../../src/config/package.ts";
import { memoryOf, table } from "./measure.ts";
import { lastQuestion, withRig } from "./rig.ts";

const MINUTES = 20;
const CAT = readFileSync(packagePath("fixtures/pictures/cat.png"));

export async function soak({ config, ...options }) {
  const cleanup = { retentionDays: 0, schedule: "* * * * *" };
  await withRig({ ...options, rateLimits: true, config: { ...config, cleanup } }, async (rig) => {
    const people = rig.invite(20);
    const kinds = [
      () => "One line.",
      () => ({ pieces: Array(20).fill("some words "), everyMs: 50 }),
      () => ({ calls: [["ls", {}]] }),
    ];
    rig.model.chat = (request) =>
      request.messages.at(-1).role === "tool" ? "Listed." : kinds[lastQuestion(request).length % 3]();
    await rig.start();

    const row = table("Minute", "Messages", "Memory, MB", "Open files", "Database, kB", "Log, kB", "Attachments, kB");
    const { pid } = rig.child;
    const { database, logs, attachments } = rig.profile;
    const startedAt = Date.now();
    for (let sent = 0, minute = 0; minute <= MINUTES; sent++) {
      const pictures = sent % 50 === 0 ? [CAT] : [];
      rig.feishu.say({ text: "x".repeat(1 + (sent % 3)), from: people[sent % people.length], pictures });
      await sleep(500);
      if (Date.now() - startedAt < minute * 60_000) continue;
      row(
        minute,
        sent,
        memoryOf(pid).own,
        readdirSync(`/proc/${pid}/fd`).length,
        ...[database, logs, attachments].map(kilobytes),
      );
      minute += 2;
    }
  });
}

function kilobytes(path) {
  const info = statSync(path, { throwIfNoEntry: false });
  return info?.isDirectory()
    ? readdirSync(path).reduce((sum, name) => sum + kilobytes(join(path, name)), 0)
    : (info?.size ?? 0) / 1000;
}
