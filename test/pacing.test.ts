// The live card on a virtual clock, down to the calls that it makes.
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { LiveCard } from "../src/conversation/turn/live-card.ts";
import { Cards } from "../src/lark/cards/cards.ts";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** `rate` gives the characters a second at each moment. The send of the card is the one call left out. */
async function stream(seconds, rate, roundTripMs = 40) {
  const calls = [];
  let inFlight = 0;
  const cards = new Cards(async (request) => {
    calls.push({ ...request, at: Date.now() });
    if (request.method !== "POST") expect(++inFlight).toBe(1);
    if (request.method !== "POST")
      await new Promise((resolve) => setTimeout(resolve, roundTripMs)).then(() => inFlight--);
    return { card_id: "1" };
  });
  const { signal } = new AbortController();
  cards.keepSpare({ markdown: "…" }, signal);
  calls.length = 0;
  const address = { id: 1, handle: await cards.take({ markdown: "…" }, signal), messageId: "om_1" };
  const live = new LiveCard({ id: 1, channel: cards, courier: { addressOf: () => address }, cadenceMs: 400, signal });
  let markdown = "";
  for (let ms = 0; ms < seconds * 1000; ms += 50) {
    const added = "x".repeat(rate(ms / 1000) / 20);
    markdown += added;
    if (added) live.show(() => ({ markdown }), true);
    await vi.advanceTimersByTimeAsync(50);
  }
  live.close();
  await Promise.all([cards.settle(address, { markdown }, signal), vi.advanceTimersByTimeAsync(2 * roundTripMs)]);
  return calls;
}

test.each([
  [5, 10],
  [30, 18],
])("a stream of %i s takes at most %i calls, at any speed", async (seconds, budget) => {
  for (const rate of [() => 20, () => 300, (time) => (Math.floor(time / 6) % 2 ? 600 : 20)]) {
    for (const roundTripMs of [1, 500])
      expect((await stream(seconds, rate, roundTripMs)).length + 1).toBeLessThanOrEqual(budget);
  }
});

test("the typewriter is set to the speed of the text", async () => {
  const { settings } = (await stream(30, () => 300)).findLast(({ path }) => path.endsWith("/settings")).body;
  const { print_step, print_frequency_ms } = JSON.parse(settings).config.streaming_config;
  const speed = (1000 * print_step.default) / print_frequency_ms.default;
  expect(speed).toBeGreaterThan(200);
  expect(speed).toBeLessThan(450);
});

test("streaming is left before the platform ends it, even in silence", async () => {
  const startedAt = Date.now();
  const calls = await stream(12 * 60, (time) => (time < 2 || time > 11 * 60 ? 20 : 0));
  const [leaving, ...later] = calls.filter(({ at }) => at > startedAt + 60_000);
  expect(leaving.at - startedAt).toBeLessThan(10 * 60_000);
  expect(later.length).toBeGreaterThan(1);
  for (const { body } of [leaving, ...later]) expect(JSON.parse(body.card.data).config.streaming_mode).toBe(false);
});
