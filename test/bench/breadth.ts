// Every feature through the built process, at a usual size and at ten times that. Feishu answers without delay.
import { randomBytes } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import sharp from "sharp";
import { DAY } from "../../src/core/time.ts";
import { OWNER_CHAT } from "../../src/simulator/ids.ts";
import { memoryOf, repeat, table, timed } from "./measure.ts";
import { lastQuestion, withRig } from "./rig.ts";
import { seedJobs, seedMemory } from "./seeds.ts";

const MB = 1_000_000;
const times = (count, make) => Array.from({ length: count }, (_, n) => make(n));
const isEcho = ({ content }) => content.includes("Re: ");
const afterTools = (first) => (request) => (request.messages.at(-1).role === "tool" ? "Re: done" : first);

/** Each sets its scene, and returns the work that is timed. `scale` is 1 or 10. */
const CASES = {
  async "Nine photos of 1 or 10 MB in one message"(rig, scale) {
    const side = Math.round(1020 * Math.sqrt(scale));
    const photo = await sharp(randomBytes(3 * side * side), { raw: { width: side, height: side, channels: 3 } })
      .jpeg({ quality: 93 })
      .toBuffer();
    rig.env.FEISHU_VISION_MODEL = "eyes";
    return asking(rig, { text: "photos", pictures: times(9, () => photo) });
  },

  "A text file of 3 or 30 MB, received": (rig, scale) =>
    asking(rig, { files: [{ name: "log.txt", bytes: Buffer.alloc(3 * MB * scale, "one line of a log\n") }] }),

  "A file of 3 or 30 MB, sent"(rig, scale) {
    mkdirSync(rig.env.ROOST_WORKSPACE);
    writeFileSync(join(rig.env.ROOST_WORKSPACE, "a.bin"), randomBytes(3 * MB * scale));
    rig.model.chat = afterTools({ calls: [["feishu_send_file", { path: "a.bin" }]] });
    return asking(rig, { text: "send" });
  },

  "An answer of 0.1 or 1 MB, in pieces of 100 characters"(rig, scale) {
    answerAtLength(rig, 1000 * scale);
    return asking(rig, { text: "long" }, ({ type }) => type === "file");
  },

  async "The same through `roost -p`"(rig, scale) {
    answerAtLength(rig, 1000 * scale);
    await rig.start();
    return () => rig.cli("-p", "long");
  },

  async "A turn after 200 or 2,000 earlier ones"(rig, scale) {
    rig.seed(({ sessions, history }) => {
      const { id } = sessions.current(OWNER_CHAT);
      const entries = (n) => [
        { role: "user", text: `Question ${n}`, pictures: [] },
        { role: "assistant", text: `Answer ${n}. `.repeat(20), calls: [] },
      ];
      for (let n = 0; n < 200 * scale; n++) history.saveTurn(id, { id: MB + n, entries: entries(n) });
    });
    rig.model.chat = (request) => (lastQuestion(request) === "next" ? "Re: next" : "Notes.");
    return asking(rig, { text: "next" });
  },

  "A turn that searches 10,000 or 100,000 remembered messages"(rig, scale) {
    seedMemory(rig, 10_000 * scale);
    rig.model.chat = afterTools({ calls: [["memory_recall", { query: "word17 报销" }]] });
    return asking(rig, { text: "what did I say" });
  },

  "`/memory` with a Chinese sentence, over as many"(rig, scale) {
    seedMemory(rig, 10_000 * scale);
    return asking(rig, { text: "/memory 上个星期的会议里谁说过报销和预算的事情" }, () => true);
  },

  "`/jobs` with 100 or 1,000 jobs"(rig, scale) {
    seedJobs(rig, 100 * scale, Date.now() + DAY);
    return asking(rig, { text: "/jobs" }, () => true);
  },

  "Start with 100 or 1,000 jobs due, each for a chat of its own, all delivered"(rig, scale) {
    seedJobs(rig, 100 * scale, Date.now(), () => rig.feishu.tenant.addChat({ type: "group" }).id);
    let left = 100 * scale;
    return () => Promise.all([rig.shown((message) => isEcho(message) && --left === 0), rig.start()]);
  },

  "A turn that greps 1,000 or 10,000 files of 10 kB"(rig, scale) {
    for (let n = 0; n < 1000 * scale; n++) {
      const folder = join(rig.env.ROOST_WORKSPACE, `f${n % 100}`);
      mkdirSync(folder, { recursive: true });
      writeFileSync(join(folder, `${n}.txt`), "one line of a source file\n".repeat(400));
    }
    rig.model.chat = afterTools({ calls: [["grep", { pattern: "needle" }]] });
    return asking(rig, { text: "search" });
  },

  "A turn with 50 or 500 skills"(rig, scale) {
    for (let n = 0; n < 50 * scale; n++) {
      const folder = join(rig.profile.folder, "skills", `skill-${n}`);
      mkdirSync(folder, { recursive: true });
      writeFileSync(join(folder, "SKILL.md"), `---\ndescription: Does task ${n}.\n---\n\n${"A step.\n".repeat(300)}`);
    }
    return asking(rig, { text: "hi" });
  },

  "Start and first answer, with 1,000 or 10,000 known chats"(rig, scale) {
    rig.seed(({ cursors, sessions }) => {
      for (let n = 0; n < 1000 * scale; n++) {
        cursors.watch({ chatId: `oc_${n}`, chatType: "direct" }, 0, n);
        sessions.current(`oc_${n}`);
      }
    });
    return async () => {
      await rig.start();
      await Promise.all([rig.shown(isEcho), rig.feishu.say({ text: "hi" })]);
    };
  },

  async "Catch-up of 500 or 5,000 messages in 50 chats, all answered"(rig, scale) {
    const people = rig.invite(50);
    const answered = (text) =>
      Promise.all(people.map((from) => rig.shown(({ content }) => content.includes(`${from} ${text}.`))));
    await rig.start();
    const known = answered("hi");
    for (const from of people) rig.feishu.say({ text: `${from} hi.`, from });
    await known;
    await rig.stop();
    for (let n = 1; n <= 10 * scale; n++) for (const from of people) rig.feishu.say({ text: `${from} ${n}.`, from });
    return () => Promise.all([answered(10 * scale), rig.start()]);
  },
};

function answerAtLength(rig, paragraphs) {
  const paragraph = (n) => `${`Paragraph ${n} has **bold** and \`code\`.`.padEnd(98, " word")}\n\n`;
  rig.model.chat = () => ({ deltas: times(paragraphs, (n) => ({ content: paragraph(n) })) });
}

async function asking(rig, utterance, isAnswer = isEcho) {
  await rig.start();
  await rig.quiet();
  return () => Promise.all([rig.shown(isAnswer), rig.feishu.say(utterance)]);
}

export async function breadth(options, only = "") {
  const row = table("", "Usual, ms", "Ten times, ms", "Usual, MB", "Ten times, MB");
  for (const [name, prepare] of Object.entries(CASES).filter(([title]) => title.includes(only))) {
    const [usual, large] = await repeat(2, (index) =>
      withRig({ ...options, delayMs: 0 }, async (rig) => {
        const ms = await timed(await prepare(rig, 10 ** index));
        return { ms, megabytes: memoryOf(rig.child.pid).own };
      }),
    );
    row(name, usual.ms, large.ms, usual.megabytes, large.megabytes);
  }
}
