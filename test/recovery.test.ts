// Crashes, gaps, deafness and outages, end to end.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { OWNER_CHAT } from "../src/simulator/ids.ts";
import { withEachCli } from "./support/lark-cli.ts";
import { call, question, steps } from "./support/model.ts";
import { createWorld, failing, isSpinning, withEachCarrier } from "./support/world.ts";

const HOUR = 3_600_000;
const STRANGER = "ou_3ce7696872adf022666ad636d6ac92a0";
const listings = ({ feishu }) => feishu.gateway.calls.filter(({ route }) => route === "list").length;

async function start(options) {
  const world = await createWorld({ api: "https", ...options });
  const resident = await world.run();
  await world.ask("hello");
  await world.settled();
  return { world, resident };
}

withEachCarrier("after kill -9", (api) => {
  test("a turn that had done nothing goes on in its card, and what waited follows in order", async () => {
    const { world, resident } = await start({ api });
    world.model.chat = () => ({ deltas: [{ content: "half" }], ending: "silence" });
    world.feishu.say({ text: "running" });
    await world.card(/half/);
    world.feishu.say({ text: "waiting" });
    await expect.poll(world.status).toMatchObject({ queue: { waiting: 1 } });
    await resident.kill("SIGKILL");
    world.feishu.say({ text: "sent while dead" });

    world.model.chat = question;
    await world.run();
    await world.repliesWhen(2);
    await world.settled();
    expect(world.replies()).toEqual(["echo: hello", "running\n\nwaiting\n\nsent while dead"]);
    expect(world.feishu.botMessages().filter(isSpinning)).toEqual([]);
  });

  test("a turn that had acted is reported and not repeated, until /retry", async () => {
    const { world, resident } = await start({ api });
    world.model.chat = steps(call("feishu_send", { text: "effect" }), call("read", { path: "/etc/hostname" }));
    world.feishu.say({ text: "do it" });
    await world.card(/outside the workspace/);
    await resident.kill("SIGKILL");

    await world.run();
    await world.card(/interrupted.*\/retry.*do it/s);
    await world.settled();
    expect(world.replies()).toEqual([
      "echo: hello",
      "Interrupted.",
      "effect",
      "Expired without an answer",
      expect.any(String),
    ]);
    world.model.chat = question;
    expect(await world.ask("/retry")).toBe("do it");
  });

  test("an answer whose receipt was lost arrives once, though the outage outlasts its key", async () => {
    const { world, resident } = await start({ api, env: { FEISHU_STREAMING_REPLY: "false" } });
    let sends = 0;
    world.feishu.gateway.faults = (route) =>
      route === "send" || route === "reply"
        ? sends++ === 0
          ? { kind: "lost-reply", by: "reset" }
          : { kind: "bad-gateway" }
        : undefined;
    await world.ask("landed");
    world.feishu.say({ text: "did not land", thread: true });
    await expect.poll(world.status).toMatchObject({ outbox: { pending: 2 } });
    await resident.kill("SIGKILL");

    world.passTime(2 * HOUR);
    world.feishu.gateway.faults = () => undefined;
    await world.run();
    await world.settled();
    expect(world.replies()).toEqual(["echo: hello", "echo: landed", "echo: did not land"]);
  });
});

test("a killed resident's children do not go on working", async () => {
  const { world, resident } = await start({ env: { ROOST_ACCESS: "full" } });
  const pidFile = join(world.workspace, "pid");
  writeFileSync(pidFile, "");
  world.model.chat = steps(call("bash", { command: "echo $$ > pid; exec sleep 600" }));
  world.feishu.say({ text: "sleep" });
  await expect.poll(() => readFileSync(pidFile, "utf8")).toContain("\n");
  await resident.kill("SIGKILL");
  await expect.poll(() => world.isWorking(Number(readFileSync(pidFile, "utf8")))).toBe(false);
});

withEachCli("a gap", (cli) => {
  test("is closed after a dead bus, a long disconnection, a silent socket and sleep", async () => {
    const config = { lark: { reconnectSeconds: 0.3, probeMinutes: 0.005 } };
    const { world, resident } = await start({ cli, config });
    const { events } = world.feishu;
    const missed = async (text, trouble) => {
      const answered = world.ask({ text, withoutEvent: true });
      await trouble();
      expect(await answered).toBe(`echo: ${text}`);
      await expect.poll(world.status).toMatchObject({ connection: { state: "listening" }, catchUp: { due: 0 } });
      await expect.poll(() => events.connected).toBe(1);
    };
    await missed("drop", () => events.dropAll());
    await missed("bus", () => (cli === "real" ? world.larkCli("event", "stop", "--force") : events.killBus()));
    await missed("refused", async () => {
      events.refusing = true;
      events.dropAll();
      await expect.poll(() => resident.log).toContain("did not reconnect");
      events.refusing = false;
    });
    await missed("silent", () => events.silence());
    await missed("sleep", () => world.passTime(HOUR / 2));
    expect(resident.log).toMatch(/no longer knows of the connection.*clock jumped/s);
  });
});

describe("catch-up", () => {
  test("a dropped event is found before the next one is answered, and a healthy connection is not polled", async () => {
    const { world } = await start();
    await world.ask("two");
    expect(listings(world)).toBe(0);
    world.feishu.events.overflow(world.feishu.say({ text: "dropped", sentAt: Date.now() - 1 }));
    expect(await world.ask("next")).toBe("echo: dropped\n\nnext");
    await world.ask("later");
    expect(listings(world)).toBe(1);
  });

  test("pages through chats and threads in order; never revives history, strangers or what was answered", async () => {
    const world = await createWorld({ api: "https" });
    const { feishu } = world;
    feishu.say({ text: "before the first start", sentAt: Date.now() - 1000 });
    feishu.tenant.scopes.add("im:message.group_msg");
    const resident = await world.run();
    const chatId = feishu.tenant.addChat({ type: "group" }).id;
    const root = feishu.say({ text: "root", chatId, thread: true, mentionsBot: true });
    feishu.say({ text: "refused then", chatId, from: STRANGER, mentionsBot: true });
    await world.repliesWhen(1);
    await world.ask(`/invite user ${STRANGER}`);
    await resident.kill("SIGTERM");

    const numbers = Array.from({ length: 120 }, (_, n) => `n${n}`);
    for (const text of numbers) feishu.say({ text });
    for (const text of ["t1", "t2"]) feishu.say({ text, chatId, thread: root, mentionsBot: true });
    world.model.requests.length = 0;
    await world.run();
    await Promise.all([world.card(/n119/), world.card(/t1\s+t2/)]);
    await world.settled();
    expect(
      world
        .replies()
        .join(" ")
        .match(/\bn\d+/g),
    ).toEqual(numbers);
    expect(world.model.requests.map(question).join()).not.toMatch(/before the first start|refused then/);
  });

  test("old messages are not acted on, and their sender is told once", async () => {
    const { world, resident } = await start();
    await resident.kill("SIGTERM");
    for (const text of ["old 1", "/new", "old 2"]) world.feishu.say({ text });
    world.passTime(13 * HOUR);
    world.feishu.say({ text: "fresh" });
    const second = await world.run();
    expect((await world.repliesWhen(3)).slice(1)).toEqual([
      expect.stringMatching(/more than 12 hours.*old 1.*\/new.*old 2/s),
      "echo: fresh",
    ]);
    await second.kill("SIGTERM");
    await world.run();
    await world.ask("last");
    expect(world.replies()).toHaveLength(4);
  });

  test("a connection that keeps dropping stays within the budget, and a live message checks its own chat", async () => {
    const { world, resident } = await start({ config: { catchUp: { dailyCalls: 4 } } });
    for (let drops = 1; drops <= 5; drops++) {
      world.feishu.events.dropAll();
      await expect.poll(() => resident.log.match(/info +listening/g).length).toBe(drops + 1);
      await expect.poll(world.status).toMatchObject({ catchUp: { due: drops <= 2 ? 0 : 1 } });
    }
    expect(listings(world)).toBe(2);
    world.feishu.say({ text: "missed", withoutEvent: true, sentAt: Date.now() - 10 });
    expect(await world.ask("live")).toBe("echo: missed\n\nlive");
    expect(listings(world)).toBe(3);
  });

  test("listings that find missed messages leave the budget to the other chats", async () => {
    const { world, resident } = await start({ config: { catchUp: { dailyCalls: 4 } } });
    await world.ask(`/invite user ${STRANGER}`);
    await world.ask({ text: "hello", from: STRANGER });
    await resident.kill("SIGTERM");
    for (let n = 0; n < 110; n++) world.feishu.say({ text: `n${n}`, from: STRANGER });
    world.feishu.say({ text: "in the quieter chat" });
    await world.run();
    await Promise.all([world.card(/n109/), world.card(/in the quieter chat/)]);
    expect(listings(world)).toBeGreaterThan(3);
  });

  test("status names a group whose history is closed, and a rival connection", async () => {
    const { world } = await start({ config: { lark: { probeMinutes: 0.005 } } });
    const chatId = world.feishu.tenant.addChat({ type: "group" }).id;
    expect(await world.ask({ text: "hi", chatId, mentionsBot: true })).not.toContain("⚠️");
    world.feishu.events.foreignConnections = 1;
    expect(await world.ask({ text: "went to the rival", withoutEvent: true })).toBe("echo: went to the rival");
    const { stdout } = await world.roost("status");
    expect(stdout).toMatch(new RegExp(`Rivals +1 .*No history +${chatId}`, "s"));
    expect(stdout).not.toContain(OWNER_CHAT);
  });
});

describe("delivery", () => {
  test("an outage delays answers and keeps their order", async () => {
    const { world } = await start();
    const faults = [
      { kind: "error", code: 99991400, status: 429 },
      { kind: "bad-gateway" },
      { kind: "error", code: 1500, status: 500 },
    ];
    let count = 0;
    world.feishu.gateway.faults = () => faults[count++ % 3];
    for (const [index, text] of ["1", "2"].entries()) {
      world.feishu.say({ text });
      await expect.poll(world.status).toMatchObject({ outbox: { pending: 2 * index + 2 } });
    }
    expect((await world.status()).errors[0].text).toContain("send failed");
    world.feishu.gateway.faults = () => undefined;
    expect(await world.repliesWhen(3)).toEqual(["echo: hello", "echo: 1", "echo: 2"]);
  });

  test("an answer to a recalled message leaves its thread, and one to a closed chat does not hold up the rest", async () => {
    const { world } = await start();
    world.feishu.gateway.faults = failing("reply", { kind: "error", code: 230011 });
    await world.ask({ text: "recalled", thread: true });
    expect(world.feishu.botMessages().at(-1).threadId).toBeUndefined();
    world.feishu.gateway.faults = failing("send", { kind: "error", code: 230002 });
    world.feishu.say({ text: "closed" });
    await expect.poll(() => world.feishu.gateway.calls.some(({ code }) => code === 230002)).toBe(true);
    await world.settled();
    world.feishu.gateway.faults = () => undefined;
    expect(await world.ask("open again")).toBe("echo: open again");
  });
});

test("input past a limit is refused at once, and a damaged database is left alone", async () => {
  const { world, resident } = await start({ config: { limits: { queue: 2 } } });
  expect(await world.ask("x".repeat(200_001))).toContain("more than 200000 characters");
  world.model.chat = () => ({ deltas: [{ content: "busy" }], ending: "silence" });
  world.feishu.say({ text: "1" });
  await world.card(/busy/);
  for (const text of ["2", "3", "4"]) world.feishu.say({ text });
  await world.card(/Too many messages/);
  world.feishu.say({ text: "/stop" });
  await world.card(/dropped them:\s+- `2`$/);
  await world.settled();
  expect(world.replies().filter((text) => text.includes("Too many"))).toHaveLength(1);

  await resident.kill("SIGTERM");
  const damaged = readFileSync(world.profile.database).fill(0xff, 4096);
  writeFileSync(world.profile.database, damaged);
  const { exitCode, stderr } = await world.roost("run");
  expect([exitCode, stderr.split("\n").at(-1)]).toEqual([
    1,
    expect.stringMatching(/^roost: Cannot use .*roost\.db.*damaged/),
  ]);
  expect(readFileSync(world.profile.database).equals(damaged)).toBe(true);
});
