// What lark-cli does with a call. Each case runs on the stand-in, and on the real program when one is named.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { elementText, isStreaming, textOf } from "../src/simulator/api/content.ts";
import { APP, BOT_ID, OWNER_CHAT, OWNER_ID } from "../src/simulator/ids.ts";
import { CONSUME, card, setUp } from "./support/contract.ts";
import { CAT, put } from "./support/files.ts";
import { withEachCli } from "./support/lark-cli.ts";
import { failing } from "./support/world.ts";

const SEND = ["im", "+messages-send", "--as=bot", `--chat-id=${OWNER_CHAT}`, '--content={"text":"a<b & c"}'];

withEachCli("lark-cli's calls", (cli) => {
  test("says who it is", async () => {
    const { feishu, spawn, ok } = await setUp(cli);
    expect((await spawn(["--version"])).stdout).toMatch(/^lark-cli version \d+\.\d+\.\d+$/);
    expect(await ok("whoami")).toMatchObject({ appId: APP.id, brand: "feishu" });
    expect(feishu.gateway.calls).toEqual([]);
    expect((await ok("auth", "status", "--verify")).identities.bot).toMatchObject({ status: "ready", openId: BOT_ID });
    feishu.gateway.faults = failing("token", { kind: "error", code: 10014 });
    expect((await ok("auth", "status", "--verify")).identities.bot).toMatchObject({ status: "verify_failed" });
  });

  test("sends the same bytes after fetching a token, and one message for one key", async () => {
    const { feishu, ok } = await setUp(cli);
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
    const { feishu, ok } = await setUp(cli);
    const body = ["--as=bot", '--content={"text":"x"}'];
    expect((await ok("im", "+messages-send", `--user-id=${OWNER_ID}`, ...body)).data.chat_id).toBe(OWNER_CHAT);
    const root = feishu.say({ text: "topic", thread: true });
    await ok("im", "+messages-reply", `--message-id=${root.id}`, "--reply-in-thread", ...body);
    expect(feishu.botMessages()[1]).toMatchObject({ threadId: root.threadId, parentId: root.id });
  });

  test("uploads, downloads and makes raw calls", async () => {
    const { cwd, feishu, ok } = await setUp(cli);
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
    const { feishu, failure } = await setUp(cli);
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
    const { feishu, failure } = await setUp(cli);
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

  test("streams a card, patches it and reads it back through raw calls", async () => {
    const { feishu, api } = await setUp(cli);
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
    const { spawn } = await setUp(cli);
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
    const { cwd, feishu, ok, failure } = await setUp(cli);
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
});
