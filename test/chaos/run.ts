import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { check, read } from "./check.ts";
import { buildStage } from "./stage.ts";
import { Storm } from "./storm.ts";

/** One whole run. With `keepsEvidence`, one that fails leaves its folder, with the chats as Feishu shows them. */
export async function runChaos(options, { onRound = () => {}, keepsEvidence = false } = {}) {
  const startedAt = Date.now();
  const stage = await buildStage(options);
  const { feishu, model, people, resident, effectsFile, folder, tally } = stage;
  const storm = new Storm(stage, options);
  let orphans = [];
  try {
    await storm.run(onRound);
  } finally {
    orphans = await resident.end();
    await Promise.all([feishu.close(), model.close()]);
  }

  const appended = existsSync(effectsFile) ? readFileSync(effectsFile, "utf8") : "";
  const { unrecoverable, ...faults } = check(people.sent, feishu.tenant, appended);
  faults["children left running"] = orphans.map(({ command }) => command);
  faults["times deaf for 40 s"] = storm.deafSpells;
  faults["crashes of its own"] = Array(resident.crashes).fill("see resident.log");
  const jobs = stage.jobs.check();
  Object.assign(faults, jobs.faults);
  const isClean = Object.values(faults).every((offenders) => offenders.length === 0);
  if (keepsEvidence && !isClean) writeFileSync(join(folder, "chats.txt"), transcript(feishu.tenant));
  else rmSync(folder, { recursive: true, force: true });

  const pages = feishu.botMessages().map((message) => read(message, feishu.tenant));
  const showing = (pattern) => pages.filter(({ text }) => pattern.test(text)).length;
  const happened = {
    ...tally,
    ...jobs.happened,
    messages: people.sent.length,
    calls: feishu.gateway.calls.length,
    answers: showing(/Done: q/),
    "failure notices": showing(/could not finish/),
    "interruption notices": showing(/was interrupted/),
    "side effects": showing(/^e\d+x$/) + appended.split("\n").length - 1,
    seconds: Math.round((Date.now() - startedAt) / 1000),
  };
  return { faults, unrecoverable, isClean, happened, folder };
}

function transcript(tenant) {
  const lines = [...tenant.messages.values()].map((message) => {
    const { conversation, text } = read(message, tenant);
    const brief = text.replace(/[^\x20-\x7e]+/g, " ");
    return `${conversation} ${new Date(message.createdAt).toISOString()} ${message.id} ${brief}`;
  });
  return lines.sort().join("\n");
}
