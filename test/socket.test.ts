import { connect } from "node:net";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { readEvent } from "../src/lark/events/socket-events.ts";
import { SocketSource } from "../src/lark/events/socket-source.ts";
import { receiveEvent } from "../src/simulator/api/shapes.ts";
import { APP, BOT_ID, OWNER_CHAT } from "../src/simulator/ids.ts";
import { serveOnLoopback } from "../src/simulator/loopback.ts";
import { startSimulator } from "./support/lark-cli.ts";
import { call, question, steps } from "./support/model.ts";
import { socketWorld } from "./support/socket.ts";
import { createWorld, failing, isSpinning } from "./support/world.ts";

function listen(feishu, appSecret = APP.secret) {
  const [logged, heard] = [[], []];
  const write = (fields, message) => logged.push(`${message} ${JSON.stringify(fields)}`);
  const credentials = { baseUrl: feishu.loopback.url, appId: APP.id, appSecret };
  const source = new SocketSource({ credentials, timeoutMs: 20_000, log: { info: write, warn: write, error: write } });
  source.on("messages", (messages) => heard.push(...messages)).start();
  onTestFinished(() => source.stop());
  const listening = () => expect.poll(() => source.connection.state).toBe("listening");
  return { source, heard, listening, log: () => logged.join("\n") };
}

describe("the source", () => {
  test("acknowledges an event only once it is stored, in however many frames it came", async () => {
    const feishu = await startSimulator();
    const { source, heard, listening } = listen(feishu);
    await listening();
    feishu.events.frameBytes = 16;
    feishu.events.redelivery.afterMs = Array(1000).fill(100);
    const refuse = vi.fn(() => {
      throw new Error("the disk is full");
    });
    source.prependListener("messages", refuse);
    feishu.say({ text: "这条消息被分成了很多帧，有些字会被切开 🐦" });
    await expect.poll(() => refuse.mock.calls.length).toBeGreaterThan(1);
    expect(feishu.events.acknowledged).toBe(0);
    source.off("messages", refuse);
    await expect.poll(() => feishu.events.redelivery.pending).toBe(0);
    expect(heard[0].text).toBe("这条消息被分成了很多帧，有些字会被切开 🐦");
  });

  test("comes back after a busy platform, a refused upgrade, a drop and a silent death, and logs no secret", async () => {
    const feishu = await startSimulator();
    feishu.gateway.faults = failing("endpoint", { kind: "error", code: 1, status: 200, message: "system busy" }, 1);
    feishu.events.refusing = true;
    const { source, heard, listening, log } = listen(feishu);
    await expect.poll(log).toMatch(/system busy.*cannot connect to 127/s);
    feishu.events.refusing = false;
    await listening();

    feishu.events.pingSeconds = 0.3;
    feishu.events.dropAll();
    await expect.poll(log).toContain("dropped");
    source.rebuild("no need to wait");
    await expect.poll(log).toMatch(/no need to wait.*listening/s);
    feishu.events.silence();
    feishu.events.pingSeconds = 30;
    await expect.poll(log).toContain("no pong");
    source.rebuild("nor this time");
    await expect.poll(log).toMatch(/nor this time.*listening/s);
    await expect.poll(() => feishu.events.connected).toBe(1);
    feishu.say({ text: "still there?" });
    await expect.poll(() => heard).toMatchObject([{ text: "still there?" }]);

    await source.stop();
    await expect.poll(() => feishu.events.connected).toBe(0);
    expect(log()).not.toContain("pong payload");
    expect(log()).not.toMatch(new RegExp(`ticket|device_id|${APP.secret}`));
  });

  test("names the settings to check when the secret is refused", async () => {
    const { source } = listen(await startSimulator(), "wrong-secret");
    await expect.poll(() => source.connection.problem).toContain("Check app.id, app.secret and app.domain");
  });

  test("goes through the environment's proxy", async () => {
    const feishu = await startSimulator();
    const proxy = await serveOnLoopback(() => undefined);
    onTestFinished(() => proxy.close());
    onTestFinished(() => void vi.unstubAllEnvs());
    const tunnels = [];
    proxy.server.on("connect", ({ url }, client) => {
      tunnels.push(url);
      const platform = connect(Number(new URL(feishu.loopback.url).port), "127.0.0.1").on("error", () => undefined);
      client.on("error", () => undefined).write("HTTP/1.1 200 OK\r\n\r\n");
      client.pipe(platform).pipe(client);
    });
    for (const name of Object.keys(process.env)) if (/proxy$/i.test(name)) vi.stubEnv(name, undefined);
    vi.stubEnv("HTTP_PROXY", proxy.url);
    feishu.events.url = feishu.events.url.replace("127.0.0.1", "feishu.localhost");
    await listen(feishu).listening();
    expect(tunnels).toEqual([new URL(feishu.events.url).host]);
  });

  test("reads a raw message, and refuses an id that could name another folder", async () => {
    const feishu = await startSimulator();
    const chat = feishu.tenant.addChat({ type: "group" });
    const quote = feishu.say({ text: "earlier", chatId: chat.id });
    const message = feishu.say({ text: "look", pictures: [Buffer.from("x")], mentionsBot: true, quote });
    expect(readEvent(receiveEvent(message, chat, 0)).message).toMatchObject({
      chatType: "group",
      quotedId: quote.id,
      mentions: [{ id: BOT_ID, name: APP.name }],
      text: expect.stringMatching(/@Roost.*look.*\[picture 1\]/s),
      resources: [{ kind: "picture", messageId: message.id }],
    });
    const unsafe = receiveEvent({ ...message, chatId: "../x" }, chat, 0);
    expect(readEvent(unsafe)).toEqual({ type: "unreadable", fields: "event.message.chat_id" });
    for (const other of [null, {}, { header: { event_type: "im.chat.updated_v1" } }])
      expect(readEvent(other)).toEqual({ type: "other" });
  });
});

test("with no lark-cli, a resident answers, hears buttons and honours recalls", async () => {
  const world = await socketWorld();
  const { feishu, model } = world;
  const resident = await world.run();
  const asked = () => model.requests.map(question);
  const allStored = () => expect.poll(() => feishu.events.redelivery.pending).toBe(0);
  const hanging = { deltas: [{ content: "thinking" }], ending: "silence" };

  model.chat = steps(call("lark", { args: ["--help"] }), ([result]) => result);
  expect(await world.ask("use lark")).toContain("npm install -g @larksuite/cli");

  model.chat = (request) => (question(request).includes("slow") ? hanging : `echo: ${question(request)}`);
  feishu.say({ text: "slow, to be stopped" });
  feishu.press(await world.card(/thinking/), "Stop");
  await world.settled();
  expect(feishu.events.pressAnswers).toEqual([{}]);

  const running = feishu.say({ text: "slow, to be recalled" });
  await expect.poll(() => feishu.botMessages().findLast(isSpinning)?.content).toContain("thinking");
  const waiting = feishu.say({ text: "waits, and is recalled" });
  feishu.say({ text: "waits, and stays" });
  await allStored();
  feishu.events.recall(waiting);
  feishu.events.recall(running);
  await world.card(/echo: .*waits, and stays/s);

  // A late delivery, with its content or without.
  const overtaken = feishu.say({ text: "overtaken", withoutEvent: true });
  const late = receiveEvent(overtaken, feishu.tenant.chats.get(OWNER_CHAT), Date.now());
  feishu.events.recall(overtaken);
  feishu.events.pushEvent(late);
  feishu.deliver(Object.assign(feishu.say({ text: "emptied", withoutEvent: true }), { recalled: true }));
  await allStored();

  // Of a burst that nothing has come of yet, the rest goes on.
  model.chat = (request) => (question(request).includes("mistake") ? { deltas: [], ending: "silence" } : "the rest");
  const mistake = feishu.say({ text: "a mistake" });
  feishu.say({ text: "meant" });
  await expect.poll(() => asked().at(-1)).toMatch(/mistake.*meant/s);
  feishu.events.recall(mistake);
  await world.card(/the rest/);
  await world.settled();

  expect(asked().join()).not.toMatch(/is recalled|overtaken|emptied/);
  expect(world.replies().slice(1)).toEqual(["thinking", "thinking", "echo: waits, and stays", "the rest"]);
  expect(feishu.botMessages().filter(isSpinning)).toEqual([]);
  expect(resident.log).not.toMatch(/ticket|device_id/);
});

test("the socket is refused without the app's secret", async () => {
  const { roost } = await createWorld({ env: { ROOST_EVENTS: "socket", FEISHU_APP_ID: APP.id } });
  expect((await roost("run")).stderr).toContain("The socket needs the app's id and secret");
});
