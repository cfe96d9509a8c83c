// What both carriers promise, and what wraps them.
import { connect } from "node:net";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { paced } from "../src/lark/calls/pacing.ts";
import { cliCarrier } from "../src/lark/cli/carrier.ts";
import { LarkCli } from "../src/lark/cli/program.ts";
import { httpsCarrier } from "../src/lark/https/carrier.ts";
import { APP, BOT_ID, OWNER_CHAT, OWNER_ID } from "../src/simulator/ids.ts";
import { serveOnLoopback } from "../src/simulator/loopback.ts";
import { CAT, put, scratch } from "./support/files.ts";
import { cliEnvironment, REAL_CLI, startSimulator } from "./support/lark-cli.ts";
import { createWorld, failing } from "./support/world.ts";

const text = (to, key) => ({ op: "send", to, key, type: "text", content: '{"text":"a<b 你好"}' });

async function setUp(way, { timeoutMs = 20_000, appSecret = APP.secret } = {}) {
  const feishu = await startSimulator();
  if (way === "https")
    return { feishu, call: httpsCarrier({ baseUrl: feishu.loopback.url, appId: APP.id, appSecret }, timeoutMs) };
  const env = await cliEnvironment(way, feishu, scratch());
  return { feishu, call: cliCarrier(new LarkCli(env.LARK_CLI, undefined, env), {}, timeoutMs) };
}

for (const way of ["https", "stand-in", "real"]) {
  describe.skipIf(way === "real" && !REAL_CLI)(`a carrier (${way})`, () => {
    test("sends to a chat, a person and a thread, once for one key", async () => {
      const { feishu, call } = await setUp(way);
      const root = feishu.say({ text: "topic", thread: true });
      const thread = { id: root.threadId, replyTo: root.id };
      const targets = [{ id: OWNER_CHAT }, { id: OWNER_ID }, { id: OWNER_CHAT, thread }];
      const sent = [];
      for (const [index, to] of targets.entries()) sent.push((await call(text(to, `k${index}`))).message_id);
      expect((await call(text(targets[0], "k0"))).message_id).toBe(sent[0]);
      expect(feishu.botMessages()).toMatchObject(
        sent.map((id) => ({ id, chatId: OWNER_CHAT, content: '{"text":"a<b 你好"}' })),
      );
      expect(feishu.botMessages().map(({ threadId }) => threadId)).toEqual([undefined, undefined, root.threadId]);
    });

    test("uploads, downloads, and makes any other call", async () => {
      const { feishu, call } = await setUp(way);
      const fields = { file_type: "stream", file_name: '报告 "1".png' };
      const { file_key } = await call({ op: "upload", kind: "file", file: put(join(scratch(), "a"), CAT), fields });
      expect(feishu.tenant.resources.get(file_key)).toMatchObject({ bytes: CAT, name: fields.file_name });

      const bytes = Buffer.from('{"code":230001,"msg":"a file, and no refusal"}');
      const { id, content } = feishu.say({ files: [{ name: "a.json", bytes }] });
      expect(await call({ op: "download", messageId: id, key: JSON.parse(content).file_key, type: "file" })).toEqual(
        bytes,
      );
      await expect(call({ op: "download", messageId: id, key: "file_v3_other", type: "file" })).rejects.toMatchObject({
        details: { code: 234003 },
      });

      expect(await call({ op: "bot-id" })).toBe(BOT_ID);
      const body = { reaction_type: { emoji_type: "Get" } };
      await call({ op: "api", method: "POST", path: `/im/v1/messages/${id}/reactions`, body });
      expect(feishu.tenant.messages.get(id).reactions).toEqual(["Get"]);
    });

    test("sorts failures by their code, whatever the HTTP status and the text", async () => {
      const { feishu, call } = await setUp(way);
      const error = (code, status) => ({ kind: "error", code, status, message: "rate limit, try again" });
      for (const [route, fault, kind] of [
        ["token", error(10014), "setup"],
        ["token", { kind: "bad-gateway" }, "transient"],
        ["send", error(230099, 200), "content"],
        ["send", error(230020), "rate-limited"],
        ["send", error(99991400, 429), "rate-limited"],
        ["send", error(99991403, 429), "quota"],
        ["send", error(230028), "audit"],
        ["send", error(1500, 500), "transient"],
        ["send", { kind: "bad-gateway" }, "transient"],
        ["send", { kind: "lost-reply", by: "reset" }, "transient"],
      ]) {
        feishu.gateway.faults = failing(route, fault);
        await expect(call(text({ id: OWNER_CHAT }, "k")), JSON.stringify(fault)).rejects.toMatchObject({ kind });
      }
    });

    test("gives up on a call that is never answered", async () => {
      const { feishu, call } = await setUp(way, { timeoutMs: 300 });
      feishu.gateway.faults = failing("send", { kind: "lost-reply", by: "silence" });
      await expect(call(text({ id: OWNER_CHAT }, "k"))).rejects.toMatchObject({ kind: "transient" });
    });
  });
}

test("HTTPS calls share connections and one token, which is fetched again once if it is rejected", async () => {
  const { feishu, call } = await setUp("https");
  const tokens = () => feishu.gateway.calls.filter(({ route }) => route === "token").length;
  const several = () => Promise.all([1, 2, 3, 4].map(() => call({ op: "bot-id" })));
  let connections = 0;
  feishu.loopback.server.on("connection", () => connections++);
  await several();
  expect(tokens()).toBe(1);
  feishu.tenant.tokens.clear();
  await several();
  expect(tokens()).toBe(2);
  expect(connections).toBeLessThan(feishu.gateway.calls.length);

  feishu.gateway.faults = failing("bot", { kind: "error", code: 99991663 });
  await expect(call({ op: "bot-id" })).rejects.toMatchObject({ kind: "transient" });
  expect(tokens()).toBe(3);
});

test("Feishu and the model are reached through the proxy that the environment names", async () => {
  const world = await createWorld({ api: "https" });
  const servers = { "feishu.test": world.feishu.loopback.url, "model.test": world.model.url };
  const proxy = await serveOnLoopback(() => undefined);
  onTestFinished(() => proxy.close());
  proxy.server.on("connect", ({ url }, socket) => {
    const upstream = connect(new URL(servers[url.split(":")[0]]).port, "127.0.0.1");
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    for (const end of [socket, upstream]) end.on("error", () => end.destroy());
    socket.pipe(upstream).pipe(socket);
  });
  Object.assign(world.env, {
    HTTP_PROXY: proxy.url,
    FEISHU_DOMAIN: "http://feishu.test",
    OPENAI_BASE_URL: "http://model.test/v1",
  });
  await world.run();
  expect(await world.ask("hi")).toBe("echo: hi");
});

test("a sixth message to one chat waits, while other chats do not", async () => {
  const arrived = [];
  const call = paced(async ({ to }) => arrived.push(to.id));
  await Promise.all([..."aaaaaab"].map((id) => call(text({ id }, "k"))));
  expect(arrived.join("")).toBe("aaaaaba");
});
