// What lark-cli does with events. Each case runs on the stand-in, and on the real program when one is named.
import { expect, test } from "vitest";
import { APP, BOT_ID, OWNER_CHAT, OWNER_ID } from "../src/simulator/ids.ts";
import { card, setUp } from "./support/contract.ts";
import { CAT } from "./support/files.ts";
import { withEachCli } from "./support/lark-cli.ts";
import { failing } from "./support/world.ts";

const PRESSES = ["event", "consume", "card.action.trigger", "--as=bot"];

const plain = (content) => ({ tag: "plain_text", content });
const button = (label, value) => ({ tag: "button", text: plain(label), behaviors: [{ type: "callback", value }] });

withEachCli("lark-cli's events", (cli) => {
  test("prints events as flat lines, reconnects, and exits 0 when stdin closes", async () => {
    const { feishu, listen } = await setUp(cli);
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

  test("renders each kind of message", async () => {
    const { feishu, listen } = await setUp(cli);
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
    const { feishu, failure, listen } = await setUp(cli);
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
    const { feishu, spawn, listen } = await setUp(cli);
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
    const { feishu, listen } = await setUp(cli);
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
    const { feishu, listen } = await setUp(cli);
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
