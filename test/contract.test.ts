// Each case states what lark-cli does. It runs on the stand-in, and on the real program when one is named.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { readFailure } from "../src/lark/cli/failure.ts";
import { elementText, isStreaming, textOf } from "../src/simulator/api/content.ts";
import { APP, BOT_ID, OWNER_CHAT, OWNER_ID } from "../src/simulator/ids.ts";
import { CAT, put, scratch } from "./support/files.ts";
import { cliEnvironment, startSimulator, withEachCli } from "./support/lark-cli.ts";
import { failing } from "./support/world.ts";

const SEND = ["im", "+messages-send", "--as=bot", `--chat-id=${OWNER_CHAT}`, '--content={"text":"a<b & c"}'];
const CONSUME = ["event", "consume", "im.message.receive_v1", "--as=bot"];
const PRESSES = ["event", "consume", "card.action.trigger", "--as=bot"];

const card = (elements, more) => ({ schema: "2.0", ...more, body: { elements } });
const plain = (content) => ({ tag: "plain_text", content });
const button = (label, value) => ({ tag: "button", text: plain(label), behaviors: [{ type: "callback", value }] });

withEachCli("lark-cli", (cli) => {
  async function setUp() {
    const cwd = scratch();
    const feishu = await startSimulator();
    const env = await cliEnvironment(cli, feishu, cwd);
    const spawn = (args, more = {}, input = undefined) =>
      execa(env.LARK_CLI, args, { env: { ...env, ...more }, extendEnv: false, reject: false, cwd, input });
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
    /** Resolves to the call's data, or to the platform's code. */
    const api = async (method, path, data, params = {}) => {
      const args = ["api", method, `/open-apis/${path}`, "--as=bot", `--params=${JSON.stringify(params)}`];
      const { failed, stdout, stderr } = await spawn(data ? [...args, "--data=-"] : args, {}, JSON.stringify(data));
      return failed ? readFailure(stderr).code : JSON.parse(stdout).data;
    };
    const listen = async (args = CONSUME) => {
      const consumer = spawn(args);
      onTestFinished(() => void consumer.kill());
      const output = { stdout: "", stderr: "" };
      for (const name of ["stdout", "stderr"]) {
        consumer[name].setEncoding("utf8").on("data", (chunk) => {
          output[name] += chunk;
        });
      }
      await expect.poll(() => output.stderr).toContain(`[event] ready event_key=${args[2]}`);
      await expect.poll(() => feishu.events.connected).toBe(1);
      const lineAfter = async (act) => {
        output.stdout = "";
        const message = act();
        await expect.poll(() => output.stdout).toContain("\n");
        return { message, line: JSON.parse(output.stdout) };
      };
      return { consumer, output, lineAfter, next: (utterance) => lineAfter(() => feishu.say(utterance)) };
    };
    return { cwd, feishu, spawn, ok, failure, api, listen };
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
    const { feishu, listen } = await setUp();
    const { consumer, output, next } = await listen();
    expect(output.stderr).toMatch(/started bus daemon pid=\d+.*\[event\] ready/s);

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
      [{ text: "look", pictures: [CAT, CAT], mentionsBot: true }, /^@Roost look(\n!\[Image\]\(img_v3_\w+\)){2}$/],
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

  test("streams a card, patches it and reads it back through raw calls", async () => {
    const { feishu, api } = await setUp();
    const json = (text, streaming_mode) =>
      JSON.stringify(card([{ tag: "markdown", element_id: "a", content: text }], { config: { streaming_mode } }));
    const { card_id } = await api("POST", "cardkit/v1/cards", { type: "card_json", data: json("…", true) });
    const content = JSON.stringify({ type: "card", data: { card_id } });
    const outgoing = { receive_id: OWNER_CHAT, msg_type: "interactive", content };
    await api("POST", "im/v1/messages", outgoing, { receive_id_type: "chat_id" });
    const [message] = feishu.botMessages();
    const path = `cardkit/v1/cards/${card_id}`;

    const text = { sequence: 2_000_000_000, content: "a<b" };
    expect(await api("PUT", `${path}/elements/a/content`, text)).toEqual({});
    expect(feishu.gateway.calls.at(-1).body.toString()).toBe(String.raw`{"content":"a\u003cb","sequence":2000000000}`);
    expect(elementText(message.content, "a")).toBe("a<b");
    expect(await api("PUT", `${path}/elements/a/content`, text)).toBe(300317);
    await api("PATCH", `${path}/settings`, {
      sequence: 2_000_000_001,
      settings: '{"config":{"streaming_mode":false}}',
    });
    expect(isStreaming(message.content)).toBe(false);
    await api("put", path, { sequence: 2_000_000_002, card: { type: "card_json", data: json("whole") } });
    await api("PATCH", `im/v1/messages/${message.id}`, { content: json("patched") });
    expect(message.revisions.map((each) => textOf("interactive", each.content))).toEqual([
      "…",
      "a<b",
      "a<b",
      "whole",
      "patched",
    ]);
    await api("POST", `im/v1/messages/${message.id}/reactions`, { reaction_type: { emoji_type: "OnIt" } });
    expect(message.reactions).toEqual(["OnIt"]);

    const params = { container_id_type: "chat", container_id: OWNER_CHAT, page_size: 50, start_time: "1700000000" };
    const whole = { with_sender_name: true, card_msg_content_type: "user_card_content" };
    expect(await api("GET", "im/v1/messages", undefined, { ...params, ...whole })).toMatchObject({
      has_more: false,
      items: [{ sender: { sender_name: "Roost" }, body: { content: json("patched") } }],
    });
    const chatId = feishu.tenant.addChat({ type: "group" }).id;
    expect((await api("GET", "im/v1/chats")).items).toMatchObject([{ chat_id: chatId }]);
    expect(await api("GET", `im/v1/messages/${feishu.say({ text: "x", chatId }).id}`)).toBe(230027);
  });

  test("spoils a large number in --params", async () => {
    const { spawn } = await setUp();
    for (const [start_time, sent] of [
      [999_999, undefined],
      [1_000_000, "1e+06"],
      [1_790_000_001, "1.790000001e+09"],
    ]) {
      const params = JSON.stringify({ container_id_type: "chat", container_id: OWNER_CHAT, start_time });
      const { stderr } = await spawn(["api", "GET", "/open-apis/im/v1/messages", "--as=bot", `--params=${params}`]);
      expect(/start_time=([\d.e+]+)/.exec(stderr)?.[1]).toBe(sent);
    }
  });

  test("downloads files, voice and video", async () => {
    const { cwd, feishu, ok, failure } = await setUp();
    const bytes = Buffer.from("some bytes");
    const download = ({ id }, { content }, output) => [
      ...["im", "+messages-resources-download", "--as=bot", "--type=file", `--output=./${output}`],
      ...[`--message-id=${id}`, `--file-key=${JSON.parse(content).file_key}`],
    ];
    for (const [utterance, output, saved] of [
      [{ files: [{ name: "a.pdf", bytes }] }, "named.dat", "named.dat"],
      [{ files: [{ name: "a.pdf", bytes }] }, "file", "file.pdf"],
      [{ files: [{ name: "Makefile", bytes }] }, "bare", "bare.bin"],
      [{ voice: bytes }, "voice", "voice"],
      [{ video: { name: "v.mp4", bytes, cover: CAT } }, "video", "video.mp4"],
    ]) {
      const message = feishu.say(utterance);
      const { data } = await ok(...download(message, message, output));
      expect.soft(data).toEqual({ saved_path: join(cwd, saved), size_bytes: bytes.length });
      expect(readFileSync(data.saved_path)).toEqual(bytes);
    }
    const outer = feishu.say({ forwarded: [{ files: [{ name: "a.pdf", bytes }] }] });
    const [child] = outer.forwarded;
    await ok(...download(outer, child, "x.pdf"));
    expect(await failure(download(child, child, "y.pdf"))).toEqual([4, "network", "transport", 400]);
  });

  test("renders each kind of message", async () => {
    const { feishu, listen } = await setUp();
    const { next } = await listen();
    const file = { name: "预算.xlsx", bytes: CAT };
    const mentions = [{ id: "ou_ann", name: "Ann" }];
    const alert = card(
      [
        { tag: "markdown", content: `<at id=${BOT_ID} mention_key=@_user_1></at> disk **full**` },
        { tag: "div", text: { ...plain("db-1"), text_size: "notation" }, fields: [{ text: plain("97%") }] },
        { tag: "hr" },
        { tag: "img", img_key: "img_1", alt: plain("graph") },
        { tag: "collapsible_panel", header: { title: plain("Log") }, elements: [{ tag: "markdown", content: "a\nb" }] },
        {
          tag: "column_set",
          columns: [
            button("Mute", {}),
            { ...button("Done", {}), disabled: true },
            { ...button("Open"), behaviors: [{ type: "open_url", default_url: "https://example.com/" }] },
          ].map((element) => ({ tag: "column", elements: [element] })),
        },
      ],
      { header: { title: plain('A "B"'), subtitle: plain("C") } },
    );
    const old = {
      elements: [
        { tag: "div", text: { tag: "lark_md", content: "down" } },
        { tag: "note", elements: [plain("a"), plain("b")] },
        { tag: "action", actions: [{ tag: "button", text: plain("Go"), url: "https://example.com/" }] },
      ],
    };
    for (const [utterance, message_type, content] of [
      [{ files: [file] }, "file", '<file key="K" name="预算.xlsx"/>'],
      [{ text: "see @Ann", files: [file], mentions }, "post", "see @Ann"],
      [{ files: [file, file] }, "post", "[Rich text message]"],
      [{ text: "ask @Ann", mentionsBot: true, mentions }, "text", "@Roost ask @Ann"],
      [{ voice: CAT }, "audio", '<audio key="K" duration="4s"/>'],
      [
        { video: { ...file, cover: CAT } },
        "media",
        '<video key="K" name="预算.xlsx" duration="12s" cover_image_key="K"/>',
      ],
      [{ forwarded: [{ text: "a" }, { text: "b" }] }, "merge_forward", "[Merged forward]"],
      [{ card: old }, "interactive", "<card>\ndown\n📝 a b\n[Go](https://example.com/)\n</card>"],
      [
        { card: alert, mentionsBot: true },
        "interactive",
        `<card title="A \\"B\\"" subtitle="C">\n@Roost(${BOT_ID}) disk **full**\n📝 db-1\n97%\n---\n🖼️ graph(img_key:img_1)\n` +
          "▶ Log\n    a\n    b\n▲\n[Mute] [Done ✗] [Open](https://example.com/)\n</card>",
      ],
    ]) {
      const { line } = await next(utterance);
      expect
        .soft([line.message_type, line.content.replace(/(file|img)_v3_\w+/g, "K")])
        .toEqual([message_type, content]);
    }
    const quote = feishu.say({ text: "earlier", withoutEvent: true });
    const { line } = await next({ text: "this", quote, fromBot: true });
    expect(line).toMatchObject({ sender_type: "bot", root_id: quote.id, reply_to: quote.id });
    expect(Object.keys(line)).toEqual(expect.not.arrayContaining(["thread_id"]));
  });

  test("prints presses through a second consumer on the same connection", async () => {
    const { feishu, failure, listen } = await setUp();
    feishu.tenant.subscribesCallbacks = false;
    expect(await failure(PRESSES)).toEqual([2, "validation", "failed_precondition", undefined]);
    feishu.tenant.subscribesCallbacks = true;
    feishu.tenant.scopes.delete("im:message:readonly");
    expect(await failure(PRESSES)).toEqual([3, "authorization", "missing_scope", undefined]);
    feishu.tenant.scopes.add("im:message:readonly");

    await listen();
    const buttons = card([button("Allow", { op: "allow", code: "a<1" }), button("Word", "text")]);
    const message = feishu.say({ card: buttons, withoutEvent: true });
    feishu.press(message, "Allow", "ou_unheard");
    await expect.poll(() => feishu.events.acknowledged).toBe(1);

    feishu.gateway.calls.length = 0;
    const { output, lineAfter } = await listen(PRESSES);
    expect(output.stderr).not.toMatch(/started bus daemon|\[source\]/);
    const { line } = await lineAfter(() => feishu.press(message, "Allow"));
    expect(Object.entries(line)).toEqual(
      Object.entries({
        type: "card.action.trigger",
        event_id: expect.any(String),
        timestamp: expect.stringMatching(/^\d{16}$/),
        operator_id: OWNER_ID,
        message_id: message.id,
        chat_id: OWNER_CHAT,
        host: "im_message",
        token: expect.stringMatching(/^c-/),
        action_tag: "button",
        action_value: String.raw`{"code":"a\u003c1","op":"allow"}`,
        checked: false,
        card_content: message.content,
      }),
    );
    expect(feishu.gateway.calls.map(({ route }) => route)).toEqual(["token", "versions", "application", "get"]);

    feishu.press(message, "Word");
    await expect
      .poll(() => output.stderr)
      .toMatch(/^WARN: event \w+ \(card.action.trigger\) dropped: malformed payload$/m);
    feishu.gateway.faults = failing("get", { kind: "error", code: 230027 });
    expect((await lineAfter(() => feishu.press(message, "Allow"))).line).not.toHaveProperty("card_content");
    expect(await failure(PRESSES)).toEqual([2, "validation", "failed_precondition", undefined]);
  });

  test("the bus outlives its consumers, loses what nobody wants, and stops when told", async () => {
    const { feishu, spawn, listen } = await setUp();
    const stop = (...flags) => spawn(["event", "stop", ...flags]);
    expect((await stop()).stdout).toBe(`No bus running for ${APP.id}`);
    const first = await listen();
    const [, pid] = /started bus daemon pid=(\d+)/.exec(first.output.stderr);
    expect(await stop()).toMatchObject({
      exitCode: 2,
      stderr: `Refused stopping ${APP.id}: 1 active consumer(s) (pids: [${first.consumer.pid}]); use --force to override`,
    });
    first.consumer.kill("SIGKILL");
    await first.consumer;
    feishu.say({ text: "lost" });
    await expect.poll(() => feishu.events.acknowledged).toBe(1);

    const second = await listen();
    expect(second.output.stderr).not.toContain("started bus daemon");
    expect((await second.next({ text: "heard" })).line.content).toBe("heard");
    expect(await stop("--force")).toMatchObject({ exitCode: 0, stdout: `Bus stopped for ${APP.id} (pid=${pid})` });
    expect((await second.consumer).exitCode).toBe(0);
    expect(second.output.stderr).toMatch(/exited — received 1 event\(s\) in \d+s \(reason: signal\)\n$/);
    await expect.poll(() => feishu.events.connected).toBe(0);
  });

  test("retries a refused connection, misses a half-open one, and exits 0 when the bus dies", async () => {
    const { feishu, listen } = await setUp();
    const { consumer, output } = await listen();
    const busPid = Number(/started bus daemon pid=(\d+)/.exec(output.stderr)[1]);
    feishu.events.refusing = true;
    feishu.events.dropAll();
    await expect.poll(() => output.stderr).toContain("reconnecting (attempt 2)");
    expect(feishu.events.connected).toBe(0);
    output.stderr = "";
    feishu.events.refusing = false;
    await expect.poll(() => output.stderr).toContain(": connected");

    output.stderr = "";
    feishu.events.silence();
    feishu.say({ text: "unheard" });
    expect(feishu.events.connected).toBe(0);
    if (cli === "stand-in") feishu.events.killBus();
    else process.kill(busPid, "SIGKILL");
    expect((await consumer).exitCode).toBe(0);
    expect(output).toEqual({ stdout: "", stderr: expect.stringMatching(/^\[event\] exited .*reason: signal\)\n$/) });
  });

  // The real bus overflows only under a flood, and then prints this line of its source.
  test.runIf(cli === "stand-in")("warns of an event that the bus dropped", async () => {
    const { feishu, listen } = await setUp();
    const { output, next } = await listen();
    await next({ text: "first" });
    feishu.events.overflow(feishu.say({ text: "dropped" }));
    feishu.events.overflow(feishu.say({ text: "dropped", withoutEvent: true }));
    expect((await next({ text: "last" })).line.content).toBe("last");
    await expect
      .poll(() => output.stderr)
      .toContain("WARN: event seq gap 1->4, missed 2 events (dropped by bus backpressure)\n");
  });
});
