// Chat commands under strain: a full queue, long arguments, and a request that is ended twice.
import { join } from "node:path";
import { expect, test } from "vitest";
import { findSkillCommand } from "../src/conversation/commands/find-skill.ts";
import { requestCommands } from "../src/conversation/commands/requests.ts";
import { Composer } from "../src/conversation/delivery/composer.ts";
import { Courier } from "../src/conversation/delivery/courier.ts";
import { Feed } from "../src/conversation/feed.ts";
import { answer, Requests } from "../src/conversation/requests/requests.ts";
import { TERMINAL_USER } from "../src/core/terminal.ts";
import { openStore } from "../src/store/store.ts";
import { put, scratch } from "./support/files.ts";
import { createWorld, gate } from "./support/world.ts";

test("a prompt template counts against the queue's limit, as the message that it becomes would", async () => {
  const world = await createWorld({ api: "https", config: { limits: { queue: 1 } } });
  put(join(world.profile.folder, "prompts/review.md"), "Review $1");
  world.model.chat = () => gate();
  await world.run();
  world.feishu.say({ text: "/review this" });
  await expect.poll(() => world.model.requests).toHaveLength(1);
  expect(await world.ask("/review that")).toContain("Too many messages");
  world.feishu.say({ text: "/stop" });
  await world.settled();
});

// In quadratic time, either would take many minutes.
test("long arguments are read in one pass", async () => {
  const [approve] = requestCommands(new Requests({}));
  expect(() => approve.run({ args: `a${" ".repeat(1e6)}b` })).toThrow("No such request");
  const search = findSkillCommand("not an address").run({ args: `add ${"/".repeat(1e6)} b` });
  await expect(search).rejects.toThrow("Cannot search");
});

test("a question that was withdrawn is not ended again by its answer", async () => {
  const store = openStore(join(scratch(), "roost.db"));
  const turn = new AbortController();
  const feed = new Feed(store.notes);
  const composer = new Composer({ split: (text) => [text] }, "", String, () => "en");
  const courier = new Courier({ store, feed, composer, signal: turn.signal });
  const requests = new Requests({ ...store, feed, composer, courier, timeoutMs: 60_000 });
  let waits = 0;
  const beginWait = () => ++waits && (() => waits--);
  const origin = { to: { id: TERMINAL_USER }, starter: { id: TERMINAL_USER }, beginWait, signal: turn.signal };

  const asked = requests.askerFor(origin).ask({ text: "Which?", options: [] });
  const [request] = requests.shownIn(TERMINAL_USER);
  turn.abort();
  answer(request, "this one");
  expect([await asked, waits]).toEqual([undefined, 0]);
});
