import { createHash } from "node:crypto";

/** Each purpose has a stream of its own, so that one that depends on timing does not shift the others. */
export function seeded(seed, purpose) {
  let draws = 0;
  const next = () => createHash("sha256").update(`${seed} ${purpose} ${draws++}`).digest().readUInt32BE() / 2 ** 32;
  const between = (low, high) => low + Math.floor(next() * (high - low + 1));
  const pick = (items) => items[between(0, items.length - 1)];
  return {
    between,
    pick,
    chance: (share) => next() < share,
    /** Deals the keys in a random order, each as often as its weight, so that a short run meets them all. */
    deck(weights) {
      const left = [];
      return () => {
        if (left.length === 0) left.push(...Object.entries(weights).flatMap(([key, count]) => Array(count).fill(key)));
        return left.splice(between(0, left.length - 1), 1)[0];
      };
    },
  };
}
