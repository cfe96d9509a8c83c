// Each case states what lark-cli does. It runs on the stand-in, and on the real program when one is named.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { readFailure } from "../src/lark/cli/failure.ts";
import { APP, BOT_ID, OWNER_CHAT, OWNER_ID } from "../src/simulator/ids.ts";
import { CAT, put, scratch } from "./support/files.ts";
import { cliEnvironment, startSimulator, withEachCli } from "./support/lark-cli.ts";
import { failing } from "./support/world.ts";

const SEND = ["im", "+messages-send", "--as=bot", `--chat-id=${OWNER_CHAT}`, '--content={"text":"a<b & c"}'];
const CONSUME = ["event", "consume", "im.message.receive_v1", "--as=bot"];

withEachCli("lark-cli", (cli) => {
  async function setUp() {
    const cwd = scratch();
    const feishu = await startSimulator();
    const env = await cliEnvironment(cli, feishu, cwd);
    const spawn = (args, more = {}) =>
      execa(env.LARK_CLI, args, { env: { ...env, ...more }, extendEnv: false, reject: false, cwd });
    const ok = async (...args) => {
      const result = await spawn(args);
      expect(result.exitCode, result.stderr).toBe(0);
      return JSON.parse(result.stdout);
    };
    const failure = async (args, more) => {
      const { exitCode, stderr } = await spawn(args, more);
      const { type, subtype, code } = readFailure(stderr);
      return [exitCode, type, subtype, code];
    };
    return { cwd, feishu, spawn, ok, failure };
  }

  test("says who it is", async () => {
    const { feishu, spawn, ok } = await setUp();
    expect((await spawn(["--version"])).stdout).toMatch(/^lark-cli version \d+\.\d+\.\d+$/);
    expect(await ok("whoami")).toMatchObject({ appId: APP.id, brand: "feishu" });
    expect(feishu.gateway.calls).toEqual([]);
    expect((await ok("auth", "status", "--verify")).identities.bot).toMatchObject({ status: "ready", openId: BOT_ID });
    feishu.gateway.faults = failing("token", { kind: "error", code: 10014 });
    expect((await ok("auth", "status", "--verify")).identities.bot).toMatchObject({ status: "verify_failed" });
  });

  test("sends the same bytes after fetching a token, and one message for one key", async () => {
    const { feishu, ok } = await setUp();
    const first = await ok(...SEND, "--idempotency-key=k1");
    expect(first).toEqual({
      ok: true,
      identity: "bot",
      data: {
        chat_id: OWNER_CHAT,
        message_id: feishu.botMessages()[0].id,
        create_time: expect.stringMatching(/^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d$/),
      },
    });
    expect(feishu.gateway.calls.map(({ route }) => route)).toEqual(["token", "send"]);
    expect(feishu.gateway.calls[1].body.toString()).toBe(
      String.raw`{"content":"{\"text\":\"a\u003cb \u0026 c\"}","msg_type":"text","receive_id":"${OWNER_CHAT}","uuid":"k1"}`,
    );
    expect(await ok(...SEND, "--idempotency-key=k1")).toEqual(first);
    expect(feishu.botMessages()).toHaveLength(1);
  });

  test("addresses a person and a thread", async () => {
    const { feishu, ok } = await setUp();
    const body = ["--as=bot", '--content={"text":"x"}'];
    expect((await ok("im", "+messages-send", `--user-id=${OWNER_ID}`, ...body)).data.chat_id).toBe(OWNER_CHAT);
    const root = feishu.say({ text: "topic", thread: true });
    await ok("im", "+messages-reply", `--message-id=${root.id}`, "--reply-in-thread", ...body);
    expect(feishu.botMessages()[1]).toMatchObject({ threadId: root.threadId, parentId: root.id });
  });

  test("uploads, downloads and makes raw calls", async () => {
    const { cwd, feishu, ok } = await setUp();
    put(join(cwd, "upload"), CAT);
    const { data } = await ok(
      "api",
      "POST",
      "/open-apis/im/v1/images",
      "--as=bot",
      "--file=image=./upload",
      '--data={"image_type":"message"}',
    );
    expect(feishu.tenant.resources.get(data.image_key).bytes).toEqual(CAT);

    const { id, content } = feishu.say({ pictures: [CAT] });
    const source = [`--message-id=${id}`, `--file-key=${JSON.parse(content).image_key}`, "--type=image"];
    const saved = await ok("im", "+messages-resources-download", "--as=bot", ...source, "--output=./x");
    expect(saved.data).toEqual({ saved_path: join(cwd, "x.png"), size_bytes: CAT.length });
    expect(readFileSync(saved.data.saved_path)).toEqual(CAT);

    const app = await ok(
      "api",
      "GET",
      "/open-apis/application/v6/applications/me",
      "--as=bot",
      '--params={"lang":"zh_cn"}',
    );
    expect(app.data.app.creator_id).toBe(OWNER_ID);
  });

  test("reports each failure of the platform", async () => {
    const { feishu, failure } = await setUp();
    const error = (code, status) => ({ kind: "error", code, status });
    for (const [route, fault, expected] of [
      ["send", error(230020), [1, "api", "unknown", 230020]],
      ["send", error(230099, 200), [1, "api", "unknown", 230099]],
      ["send", error(1500, 500), [1, "api", "unknown", 1500]],
      ["send", error(99991400, 429), [1, "api", "rate_limit", 99991400]],
      ["send", error(99991403, 429), [1, "api", "unknown", 99991403]],
      ["send", error(99991663), [3, "authentication", "token_invalid", 99991663]],
      ["send", error(99991672), [3, "authorization", "app_scope_not_applied", 99991672]],
      ["send", error(230027), [3, "authorization", "user_unauthorized", 230027]],
      ["send", { kind: "bad-gateway" }, [4, "network", "server_error", 502]],
      ["send", { kind: "lost-reply", by: "reset" }, [4, "network", "transport", undefined]],
      ["token", error(10014), [3, "config", "invalid_client", undefined]],
      ["token", error(99991400, 429), [1, "api", "rate_limit", 429]],
      ["token", { kind: "bad-gateway" }, [5, "internal", "invalid_response", undefined]],
    ]) {
      feishu.gateway.faults = failing(route, fault);
      expect(await failure(SEND), JSON.stringify([route, fault])).toEqual(expected);
    }
  });

  test("refuses bad invocations", async () => {
    const { feishu, failure } = await setUp();
    const invalid = [2, "validation", "invalid_argument", undefined];
    const notConfigured = [3, "config", "not_configured", undefined];
    expect(await failure([...SEND, `--idempotency-key=${"k".repeat(51)}`])).toEqual(invalid);
    expect(await failure([...SEND, `--user-id=${OWNER_ID}`])).toEqual(invalid);
    expect(await failure([...SEND, "--content=not json"])).toEqual(invalid);
    expect(await failure(["api", "POST", "/open-apis/im/v1/files", "--as=bot", "--file=file=../outside"])).toEqual(
      invalid,
    );
    expect(await failure(["api", "GET", "/open-apis/nothing", "--as=bot"])).toEqual([1, "api", "not_found", 404]);
    expect(await failure(["whoami", "--profile=other"])).toEqual(notConfigured);
    expect(await failure(["whoami"], { OPENCLAW_HOME: "/somewhere" })).toEqual(notConfigured);
    const download = [
      "im",
      "+messages-resources-download",
      "--as=bot",
      "--file-key=img_x",
      "--type=image",
      "--output=./x",
    ];
    expect(await failure([...download, `--message-id=${feishu.say({ text: "x" }).id}`])).toEqual([
      4,
      "network",
      "transport",
      400,
    ]);
    feishu.events.foreignConnections = 1;
    expect(await failure(CONSUME)).toEqual([2, "validation", "failed_precondition", undefined]);
  });

  test("prints events as flat lines, reconnects, and exits 0 when stdin closes", async () => {
    const { feishu, spawn } = await setUp();
    const consumer = spawn(CONSUME);
    onTestFinished(() => void consumer.kill());
    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"]) {
      consumer[name].on("data", (chunk) => {
        output[name] += chunk;
      });
    }
    await expect
      .poll(() => output.stderr)
      .toMatch(/started bus daemon.*\[event\] ready event_key=im.message.receive_v1/s);
    await expect.poll(() => feishu.events.connected).toBe(1);
    const next = async (utterance) => {
      output.stdout = "";
      const message = feishu.say(utterance);
      await expect.poll(() => output.stdout).toContain("\n");
      return { message, line: JSON.parse(output.stdout) };
    };

    const chatId = feishu.tenant.addChat({ type: "group" }).id;
    const root = await next({ text: "root", chatId, thread: true, mentionsBot: true });
    const { message, line } = await next({ text: "a<b 你好", chatId, thread: root.message, mentionsBot: true });
    expect(output.stdout).toContain(String.raw`a\u003cb 你好`);
    expect(Object.entries(line)).toEqual(
      Object.entries({
        type: "im.message.receive_v1",
        event_id: expect.any(String),
        timestamp: expect.stringMatching(/^\d{13}$/),
        id: message.id,
        message_id: message.id,
        create_time: String(message.createdAt),
        chat_id: chatId,
        chat_type: "group",
        message_type: "text",
        sender_id: OWNER_ID,
        sender_type: "user",
        root_id: root.message.id,
        thread_id: root.message.threadId,
        reply_to: root.message.id,
        content: "@Roost a<b 你好",
        mentions: [{ key: "@_user_1", id: BOT_ID, name: "Roost" }],
      }),
    );
    for (const [utterance, content] of [
      [{ pictures: [CAT] }, /^\[Image: img_v3_\w+\]$/],
      [{ text: " look", pictures: [CAT, CAT], mentionsBot: true }, /^@Roost look(\n!\[Image\]\(img_v3_\w+\)){2}$/],
      [
        { raw: { type: "file", content: { file_key: "file_1", file_name: 'a "b".txt' } } },
        /^<file key="file_1" name="a \\"b\\".txt"\/>$/,
      ],
      [{ raw: { type: "sticker", content: { file_key: "file_2" } } }, /^\[Sticker\]$/],
    ]) {
      expect((await next(utterance)).line.content).toMatch(content);
    }
    await expect.poll(() => feishu.events.acknowledged).toBe(6);

    feishu.events.dropAll();
    await expect.poll(() => output.stderr).toMatch(/: disconnected\n.*: reconnecting \(attempt 1\)\n.*: connected\n/);
    consumer.stdin.end();
    expect(await consumer).toMatchObject({ exitCode: 0, stderr: expect.stringContaining("reason: signal") });
  });
});
