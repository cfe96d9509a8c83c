// Judges a run by what the simulated Feishu shows and what the tools left behind. It asks Roost nothing.
import { buttonsOf, isStreaming, textOf } from "../../src/simulator/api/content.ts";
import { paragraphMarks } from "./model.ts";

/** Returns the offenders under each heading. Only `unrecoverable` may have any. */
export function check(sent, tenant, appended) {
  const spinning = tenant.sentByBot.filter(isSpinning);
  const shown = tenant.sentByBot.filter((message) => !isSpinning(message)).map((message) => read(message, tenant));
  const sightings = index(shown);
  const seen = (mark) => sightings.get(mark) ?? [];

  const judged = sent.map((entry) => {
    const { number, message } = entry;
    const outcomes = seen(`q${number}x`);
    const paragraphs = outcomes.some(({ page }) => page.text.includes("Done:")) ? paragraphMarks(entry).map(seen) : [];
    const outcome = outcomes.find(({ page }) => page.conversation === conversationOf(message));
    return {
      ...entry,
      position: outcome?.position,
      isMissing: !outcome || paragraphs.some((copies) => copies.length === 0),
      // An attached file repeats the start of its answer.
      isDoubled:
        outcomes.length > 1 || paragraphs.some((copies) => copies.filter(({ page }) => !page.isFile).length > 1),
      isShuffled: paragraphs.some((copies, at) => copies.at(-1)?.position < paragraphs[at - 1]?.at(-1)?.position),
      effects:
        seen(`e${number}x`).filter(({ page }) => page.text === `e${number}x`).length +
        appended.split(`e${number}x`).length -
        1,
    };
  });

  const named = (entries) => entries.map(({ number, task, message }) => `q${number}x ${task} ${message.id}`);
  return {
    lost: named(judged.filter(({ isMissing, isUnrecoverable }) => isMissing && !isUnrecoverable)),
    "answered twice": named(judged.filter(({ isDoubled }) => isDoubled)),
    "out of order": named([...overtaken(judged), ...judged.filter(({ isShuffled }) => isShuffled)]),
    "cards left spinning": spinning.map(({ id }) => id),
    "side effects repeated": named(judged.filter(({ effects }) => effects > 1)),
    unrecoverable: named(judged.filter(({ isMissing, isUnrecoverable }) => isMissing && isUnrecoverable)),
  };
}

export function read(message, tenant) {
  const { type, content } = message;
  const isFile = type === "file";
  const text = isFile ? tenant.resources.get(JSON.parse(content).file_key).bytes.toString() : textOf(type, content);
  return { conversation: conversationOf(message), isFile, text };
}

/** Every place where each mark shows. Positions grow as one reads down the chats. */
function index(pages) {
  const sightings = new Map();
  let position = 0;
  for (const page of pages) {
    for (const [mark] of page.text.matchAll(/\b(?:[qe]\d+x|p\d+x\d+y)\b/g))
      sightings.set(mark, [...(sightings.get(mark) ?? []), { page, position: position++ }]);
  }
  return sightings;
}

/** Messages whose outcome stands below that of a later message in the same conversation. */
function overtaken(judged) {
  const highest = new Map();
  return judged.toReversed().filter(({ message, position }) => {
    if (position === undefined) return false;
    const later = highest.get(conversationOf(message)) ?? Number.POSITIVE_INFINITY;
    highest.set(conversationOf(message), Math.min(later, position));
    return position > later;
  });
}

function isSpinning({ type, content }) {
  return type === "interactive" && (isStreaming(content) || buttonsOf(content).some(({ label }) => label === "Stop"));
}

function conversationOf({ chatId, threadId }) {
  return threadId ?? chatId;
}
