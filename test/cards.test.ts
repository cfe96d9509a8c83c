// One quiet card per turn, end to end.
import { join } from "node:path";
import { expect, test } from "vitest";
import { buttonsOf, isStreaming, textOf } from "../src/simulator/api/content.ts";
import { put } from "./support/files.ts";
import { call, steps } from "./support/model.ts";
import { API_KEY, createWorld, gate, isSpinning, shown, withEachCarrier } from "./support/world.ts";

const MINUTE = 60_000;
const words = (count) => Array.from({ length: count }, (_, n) => `word${n} `);

async function start(options) {
  const world = await createWorld(options);
  await world.run();
  await world.warm();
  return world;
}

withEachCarrier("a turn's card", (api) => {
  test("stays within the budget of calls, and they are all counted", async () => {
    const world = await start({ api });
    const budget = (reply) =>
      world.callsOf(async () => {
        const spares = () => world.feishu.gateway.calls.filter(({ route }) => route === "card-create").length;
        const before = spares();
        world.model.chat = () => reply;
        await world.ask("go");
        await expect.poll(spares).toBe(before + 1);
      });
    expect((await budget("One line.")).sort()).toEqual(["card-create", "card-replace", "send"]);
    expect((await budget({ pieces: ["One ", "line ", "slowly."], everyMs: 30 })).length).toBeLessThanOrEqual(4);
    expect((await budget({ pieces: words(100), everyMs: 50 })).length).toBeLessThanOrEqual(10);

    const card = world.feishu.botMessages().at(-1);
    expect(world.feishu.botMessages()).toHaveLength(3);
    expect(card.revisions.some(({ content }) => isStreaming(content) && content.includes("word0"))).toBe(true);
    expect(shown(card)).toBe(words(100).join("").trim());
    expect([isStreaming(card.content), buttonsOf(card.content)]).toEqual([false, []]);
    expect(textOf(card.type, card.content)).toMatch(/chat · \d+\.\d s · .*tokens$/);
    const counted = world.feishu.gateway.calls.filter((made) => made.counted).length;
    await expect.poll(async () => (await world.status()).calls.calls).toBe(counted);
  });

  test("shows the tools at work, stops at a press, and rings after a failure or a long turn", async () => {
    const world = await start({ api });
    put(join(world.workspace, "a.txt"), "A");
    world.model.chat = steps(call("read", { path: "a.txt" }), { deltas: [{ content: "So far" }], ending: "silence" });
    world.feishu.say({ text: "go" });
    const card = await world.card(/✓ read a\.txt.*So far/s);
    expect(JSON.parse(card.content).body.elements[0]).toMatchObject({ tag: "collapsible_panel", expanded: false });
    world.feishu.press(card, "Stop");
    await world.card(/So far\s+Stopped\./);
    expect(world.replies()).toEqual(["So far"]);

    world.model.chat = () => ({ status: 402, message: "no credit" });
    world.feishu.say({ text: "again" });
    const failure = await world.card(/no credit/);
    expect(world.feishu.botMessages()).toHaveLength(3);
    await world.ask("/config reply.ringAfterSeconds 0");
    world.model.chat = () => "Now it works.";
    world.feishu.press(failure, "Try again");
    expect((await world.repliesWhen(6)).slice(-2)).toEqual([
      "Now it works.",
      "Finished. The answer is in the card above.",
    ]);
  });

  test("falls back from CardKit to patching, to a new message, and down to a file", async () => {
    const world = await start({ api });
    const refusing = (...routes) => {
      world.feishu.gateway.faults = (route, body) =>
        routes.some((name) => name === route || (route === "send" && body.includes(name)))
          ? { kind: "error", code: 230099 }
          : undefined;
    };
    const outcome = async (text) => {
      const before = world.feishu.botMessages().length;
      await world.ask(text);
      await world.settled();
      return world.feishu
        .botMessages()
        .slice(before)
        .map((message) => `${message.type}: ${shown(message)}`);
    };
    refusing("card_id");
    expect(await outcome("entity refused")).toEqual(["interactive: echo: entity refused"]);
    refusing("card-replace", "card-create");
    expect(await outcome("write refused")).toEqual(["interactive: echo: write refused"]);
    expect(await outcome("no CardKit")).toEqual(["interactive: echo: no CardKit"]);
    refusing("interactive");
    expect(await outcome("no cards")).toEqual(["post: echo: no cards"]);

    world.feishu.gateway.faults = (route, body) =>
      route !== "upload-file" && body.includes("poison") ? { kind: "error", code: 230099 } : undefined;
    expect(await outcome("poison")).toEqual(["interactive: See the next message.", "file: [file]"]);
    expect(world.uploads()[0].bytes.toString()).toBe("echo: poison");
  });

  test("with streaming off there is a reaction, then one message; the steps can have their own", async () => {
    const config = { reply: { emoji: "OnIt", process: "detailed", processIn: "message" } };
    const world = await createWorld({ api, config, env: { FEISHU_STREAMING_REPLY: "false" } });
    await world.run();
    const asked = world.feishu.say({ text: "hi" });
    expect(await world.repliesWhen(1)).toEqual(["echo: hi"]);
    await expect.poll(() => asked.reactions).toEqual(["OnIt"]);

    put(join(world.workspace, "a.txt"), "the content");
    world.model.chat = steps(call("read", { path: "a.txt" }), "Read.");
    world.feishu.say({ text: "read" });
    expect((await world.repliesWhen(3)).slice(1)).toEqual([
      expect.stringMatching(/read a\.txt\s+the content/),
      "Read.",
    ]);
    expect(world.feishu.gateway.calls.filter(({ route }) => route.startsWith("card"))).toEqual([]);
  });
});

test("half-written Markdown, a secret in pieces and a full card all stream safely", async () => {
  const world = await start({ api: "https", config: { reply: { cadenceMs: 200 } } });
  const long = "很长的一行。\n\n".repeat(2000);
  const pieces = [
    "<at id=al",
    `l></at> ![x](http://a.test/x.png) ${API_KEY.slice(0, 12)}`,
    `${API_KEY.slice(12)}\n\n${long}`,
    "```js\nopen",
    " end",
  ];
  world.model.chat = () => ({ pieces, everyMs: 350 });
  world.feishu.say({ text: "go" });
  await world.repliesWhen(2);
  await world.settled();
  const [card] = world.feishu.botMessages();
  expect(card.mentions).toEqual([]);
  expect(JSON.stringify(card.revisions)).not.toContain(API_KEY.slice(0, 6));
  expect(
    world
      .replies()
      .join("")
      .match(/很长的一行/g),
  ).toHaveLength(2000);
  expect(world.feishu.gateway.calls.filter(({ code }) => code !== 0)).toEqual([]);
});

test("the text goes on after the platform has closed streaming", async () => {
  const world = await start({ api: "https", config: { reply: { cadenceMs: 200 } } });
  world.model.chat = () => ({ pieces: words(3000), everyMs: 20 });
  world.feishu.say({ text: "go" });
  await expect.poll(() => world.feishu.gateway.calls.some(({ route }) => route === "card-text")).toBe(true);
  world.feishu.tenant.clockOffsetMs += 11 * MINUTE;
  await expect.poll(() => world.feishu.gateway.calls.some(({ code }) => code === 200850)).toBe(true);
  const card = await world.card(/word0/);
  const frozen = shown(card).length;
  await expect.poll(() => shown(card).length).toBeGreaterThan(frozen);
  expect(await world.ask("/stop")).toBeDefined();
});

test("an audit gets the addresses masked, and else a plain statement", async () => {
  const world = await start({ api: "https" });
  world.feishu.tenant.audits = true;
  world.model.chat = () => "Write to dev@example.com";
  expect(await world.ask("who?")).toBe("Write to dev[at]example.com");
  world.feishu.gateway.faults = (_route, body) =>
    body.includes("forbidden") ? { kind: "error", code: 230028 } : undefined;
  world.model.chat = () => "forbidden";
  world.feishu.say({ text: "say it" });
  await world.card(/content filter blocked my reply/);
  await world.settled();
  expect(world.feishu.botMessages().filter(isSpinning)).toEqual([]);
});

test("as the quota runs low the owner is told and nothing streams; when it is gone, answers wait for it", async () => {
  const world = await start({ api: "https", config: { limits: { monthlyCalls: 5 } } });
  await world.card(/of this month's 5 Feishu calls/);
  expect(await world.callsOf(() => world.ask("hi"))).toEqual(["send"]);

  world.feishu.tenant.quotaLeft = 0;
  world.feishu.say({ text: "1" });
  await expect.poll(world.status).toMatchObject({ calls: { isExhausted: true }, outbox: { pending: 1 } });
  world.feishu.say({ text: "2", thread: true });
  await expect.poll(world.status).toMatchObject({ outbox: { pending: 2 } });
  expect((await world.roost("status")).stdout).toMatch(/Quota +used up/);
  expect(world.feishu.gateway.calls.filter(({ code }) => code === 99991403)).toHaveLength(1);

  world.feishu.tenant.quotaLeft = Number.POSITIVE_INFINITY;
  world.passTime(61 * MINUTE);
  expect((await world.repliesWhen(4)).slice(2).sort()).toEqual(["echo: 1", "echo: 2"]);
});

test("silence is cancelled for real and said so, and the next message works", async () => {
  const world = await start({ api: "https" });
  expect(await world.ask("/timeout 0.005")).toContain("0.005 minutes");
  world.model.chat = () => gate();
  world.feishu.say({ text: "hang" });
  await world.card(/nothing happened for 0.005 minutes/);
  expect(await world.ask("/timeout off")).toContain("never");
  world.model.chat = () => "fine";
  expect(await world.ask("hello")).toBe("fine");
});
