// The scripted model. Message 12 reads `q12x <task>`, and whatever is said of it bears a mark with that number.
import { setTimeout as sleep } from "node:timers/promises";
import { messageText, serveModel } from "../../src/simulator/model/server.ts";

/** What messages ask for, in a hundred. */
export const TASKS = {
  short: 58,
  stream: 20,
  send: 6,
  append: 6,
  job: 2,
  long: 2,
  huge: 1,
  refuse: 2,
  down: 1,
  snap: 2,
};
export const EFFECTS_FILE = "effects.txt";
/** Paragraphs of 3 kB: several cards, and so many that they go into a file. */
const PARAGRAPHS = { long: 15, huge: 50 };
const FILLER = "这是一段很长的回答。".repeat(100);

export async function startModel(random) {
  const seen = new Set();
  const server = await serveModel({
    async chat({ messages, tools }) {
      if (!tools) return "Notes on the conversation so far.";
      const asked = requestsIn(messageText(messages.findLast(({ role }) => role === "user")));
      const snaps = asked.some(({ number, task }) => task === "snap" && !seen.has(number));
      for (const { number } of asked) seen.add(number);
      await sleep(random.between(0, 150));
      // If this text stayed in the card, the checker would find the message answered twice.
      if (snaps) return { deltas: [{ content: `${marks(asked)} and th` }], ending: "reset" };
      if (random.chance(0.03)) return { status: random.pick([429, 502]), message: marks(asked) };
      const calls = messages.at(-1).role === "tool" ? [] : asked.flatMap(callsFor);
      return calls.length > 0 ? { calls } : replyTo(asked);
    },
  });
  // Closing an idle connection can race with its reuse, and the notice of that failure would bear no mark.
  server.server.keepAliveTimeout = 0;
  return { url: `${server.url}/v1`, seen, close: server.close };
}

/** A group's earlier discussion is quoted, and asks nothing. */
function requestsIn(prompt) {
  const typed = prompt.replace(/^>.*/gm, "");
  return [...typed.matchAll(/q(\d+)x (\w+)/g)].map(([, number, task]) => ({ number: Number(number), task }));
}

function callsFor({ number, task }) {
  if (task === "send") return [["feishu_send", { text: `e${number}x` }]];
  if (task === "append") return [["bash", { command: `echo e${number}x >> ${EFFECTS_FILE}; sleep 0.3` }]];
  // It would be there long after a killed resident, if nothing ended it.
  if (task === "job") return [["bash", { command: "sleep 30", background: true }]];
  return [];
}

/** The `q` marks come last, so that half an answer does not pass for one. */
function replyTo(asked) {
  const has = (wanted) => asked.some(({ task }) => task === wanted);
  if (has("refuse")) return { status: 401, message: marks(asked) };
  if (has("down")) return { status: 503, message: marks(asked) };

  const paragraphs = asked.flatMap((request) => paragraphMarks(request).map((mark) => `${mark} ${FILLER}\n\n`));
  const words = has("stream") ? Array(12).fill("and so on ") : [];
  return { pieces: [...paragraphs, ...words, `Done: ${marks(asked)}`], everyMs: has("stream") ? 60 : 5 };
}

export function paragraphMarks({ number, task }) {
  return Array.from({ length: PARAGRAPHS[task] ?? 0 }, (_, index) => `p${number}x${index}y`);
}

function marks(asked) {
  return asked.map(({ number }) => `q${number}x`).join(" ");
}
