// The rules that the simulator enforces. Other tests prove nothing if these give way.
import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import WebSocket from "ws";
import { buttonsOf, elementText, isStreaming, textOf } from "../src/simulator/api/content.ts";
import { cardHtml } from "../src/simulator/demo/card.ts";
import { decodeFrame } from "../src/simulator/frames.ts";
import { APP, OTHER_BOT, OWNER_CHAT, OWNER_ID } from "../src/simulator/ids.ts";
import { serveModel } from "../src/simulator/model/server.ts";
import { startSimulator } from "./support/lark-cli.ts";

const MINUTE = 60_000;
const DAY = 1440 * MINUTE;

const markdown = (content, element_id) => ({ tag: "markdown", content, element_id });
const plain = (content) => ({ tag: "plain_text", content });
const card = (elements, config) => JSON.stringify({ schema: "2.0", config, body: { elements } });
const STREAMING = card([markdown("…", "a"), { tag: "hr", element_id: "rule" }], { streaming_mode: true });

async function setUp(options = { rateLimits: false }) {
  const feishu = await startSimulator(options);
  feishu.tenant.tokens.add("t-1");
  const request = (method, path, body) =>
    fetch(`${feishu.loopback.url}/open-apis/${path}`, {
      method,
      headers: { authorization: "Bearer t-1" },
      body: JSON.stringify(body),
    });
  const call = async (...args) => (await request(...args)).json();
  const code = async (...args) => (await call(...args)).code;
  const list = (params) =>
    call(
      "GET",
      `im/v1/messages?${new URLSearchParams({ container_id_type: "chat", container_id: OWNER_CHAT, ...params })}`,
    );
  const send = (content, uuid) =>
    call("POST", "im/v1/messages?receive_id_type=chat_id", {
      receive_id: OWNER_CHAT,
      msg_type: "interactive",
      content,
      uuid,
    });
  const create = (data) => call("POST", "cardkit/v1/cards", { type: "card_json", data });

  async function showEntity() {
    const { card_id } = (await create(STREAMING)).data;
    const reference = JSON.stringify({ type: "card", data: { card_id } });
    await send(reference);
    let sequence = 0;
    const write = (method, path, body) =>
      code(method, `cardkit/v1/cards/${card_id}${path}`, { sequence: ++sequence, ...body });
    return {
      reference,
      message: feishu.botMessages().at(-1),
      text: (content, more, id = "a") => write("PUT", `/elements/${id}/content`, { content, ...more }),
      stream: (streaming_mode) =>
        write("PATCH", "/settings", { settings: JSON.stringify({ config: { streaming_mode } }) }),
      replace: (data) => write("PUT", "", { card: { type: "card_json", data } }),
    };
  }
  return { feishu, tenant: feishu.tenant, request, call, code, list, send, create, showEntity };
}

const texts = ({ data }) => data.items.map(({ body }) => JSON.parse(body.content).text);

test("a chat lists roots in order of time, between seconds; a thread lists its own messages", async () => {
  const { feishu, list } = await setUp();
  const say = (text, second, more) => feishu.say({ text, sentAt: second * 1000 + 500, ...more });
  say("c", 30);
  const root = say("a", 10);
  say("b", 20, { quote: root });
  const { threadId } = say("inside", 40, { thread: root });

  expect(texts(await list())).toEqual(["a", "b", "c"]);
  expect(texts(await list({ start_time: 10, end_time: 30 }))).toEqual(["b"]);
  const newest = { sort_type: "ByCreateTimeDesc", page_size: 2 };
  const first = await list(newest);
  say("arrives between pages", 50);
  const second = await list({ ...newest, page_token: first.data.page_token });
  expect([texts(first), texts(second), second.data.has_more]).toEqual([["c", "b"], ["a"], false]);

  const thread = { container_id_type: "thread", container_id: threadId };
  expect(texts(await list(thread))).toEqual(["a", "inside"]);
  for (const [params, code] of [
    [{ ...thread, start_time: 1 }, 230001],
    [{ ...thread, page_token: first.data.page_token }, 230001],
    [{ ...thread, container_id: "omt_other" }, 230073],
    [{ container_id: "oc_other" }, 230002],
    [{ page_size: 51 }, 99992402],
    [{ start_time: Date.now() }, 99992402],
  ]) {
    expect((await list(params)).code, JSON.stringify(params)).toBe(code);
  }
});

test("history has the REST shapes of mentions, names, bots, cards, recalls and forwards", async () => {
  const { feishu, tenant, call, list } = await setUp();
  tenant.names.set(OWNER_ID, "Olive");
  feishu.say({
    text: "@Anna @Ann",
    mentions: [
      { id: "ou_1", name: "Ann" },
      { id: "ou_2", name: "Anna" },
    ],
  });
  feishu.say({ card: JSON.parse(STREAMING), fromBot: true, chatId: OWNER_CHAT });
  const recalled = Object.assign(feishu.say({ text: "oops" }), { recalled: true });

  const [text, alert, gone] = (await list()).data.items;
  expect(text).toMatchObject({
    body: { content: '{"text":"@_user_2 @_user_1"}' },
    mentions: [{ id: "ou_1" }, { id: "ou_2" }],
  });
  expect(text.sender).not.toHaveProperty("sender_name");
  expect(alert.sender).toMatchObject({ sender_type: "app", id: OTHER_BOT.appId });
  expect(alert.body.content).not.toContain("…");
  expect(gone).toMatchObject({ deleted: true, body: { content: "This message was recalled" } });
  expect((await call("GET", `im/v1/messages/${recalled.id}`)).data.items[0]).not.toHaveProperty("body");
  const asked = await list({ with_sender_name: true, card_msg_content_type: "user_card_content", page_size: 2 });
  expect(asked.data.items).toMatchObject([{ sender: { sender_name: "Olive" } }, { body: { content: STREAMING } }]);

  const outer = feishu.say({ forwarded: [{ text: "a" }, { forwarded: [{ text: "b" }] }] });
  const { items } = (await call("GET", `im/v1/messages/${outer.id}`)).data;
  expect(items.map((item) => item.upper_message_id)).toEqual([undefined, outer.id, outer.id, outer.forwarded[1].id]);
  expect((await list()).data.items).toHaveLength(4);
});

test("scopes and the quota are enforced", async () => {
  const { feishu, tenant, request, code, list, create } = await setUp();
  const container_id = tenant.addChat({ type: "group" }).id;
  const { id } = feishu.say({ text: "x", chatId: container_id });
  const read = async () => [(await list({ container_id })).code, await code("GET", `im/v1/messages/${id}`)];
  expect(await read()).toEqual([230027, 230027]);
  tenant.scopes.add("im:message.group_msg");
  expect(await read()).toEqual([0, 0]);

  const react = (emoji_type) => code("POST", `im/v1/messages/${id}/reactions`, { reaction_type: { emoji_type } });
  expect(await react("onit")).toBe(231001);
  tenant.scopes.delete("cardkit:card:write");
  tenant.scopes.delete("im:message.reactions:write_only");
  expect([(await create(STREAMING)).code, await react("OnIt")]).toEqual([99991672, 99991672]);

  tenant.quotaLeft = 1;
  expect([await code("GET", "im/v1/messages/om_none"), (await list()).code, (await list()).code]).toEqual([
    99992354, 0, 99991403,
  ]);
  expect((await request("GET", "im/v1/chats")).status).toBe(429);
  expect(await code("POST", "auth/v3/tenant_access_token/internal", { app_id: APP.id, app_secret: APP.secret })).toBe(
    0,
  );
});

test("group talk that does not mention the bot yields an event only with the sensitive scope", async () => {
  const { feishu, tenant } = await setUp();
  const socket = new WebSocket(`${feishu.loopback.url.replace("http", "ws")}/ws`);
  const heard = [];
  socket.on("message", (bytes) =>
    heard.push(JSON.parse(Buffer.from(decodeFrame(bytes).payload)).event.message.message_id),
  );
  await once(socket, "open");
  const chatId = tenant.addChat({ type: "group" }).id;
  feishu.say({ text: "@Roost, typed", chatId });
  const mention = feishu.say({ text: "real", chatId, mentionsBot: true });
  tenant.scopes.add("im:message.group_msg");
  const talk = feishu.say({ text: "talk", chatId });
  await expect.poll(() => heard).toEqual([mention.id, talk.id]);
});

test("an entity is sent once, written in sequence, and expires", async () => {
  const { tenant, send, showEntity } = await setUp();
  const { reference, message, text } = await showEntity();
  const updates = [];
  tenant.on("update", ({ content }) => updates.push(elementText(content, "a")));
  expect((await send(reference)).code).toBe(230099);
  expect(await text("one", { sequence: 1, uuid: "u" })).toBe(0);
  expect(await text("stale", { sequence: 1 })).toBe(300317);
  expect(await text("again", { uuid: "u" })).toBe(200770);
  expect([await text(""), await text("x", {}, "rule"), await text("x", {}, "none")]).toEqual([10002, 300310, 300313]);
  expect(await text("字".repeat(10_000))).toBe(200860);
  await text("<at id=all></at>");
  await text("two");
  expect(updates).toEqual(["one", "<at id=all></at>", "two"]);
  expect(message.mentions).toHaveLength(1);
  tenant.audits = true;
  expect(await text("ann@example.com")).toBe(230028);
  tenant.clockOffsetMs = 14 * DAY + MINUTE;
  expect(await text("late")).toBe(200750);
});

test("streaming closes ten minutes after it was switched on, and can be reopened", async () => {
  const { tenant, showEntity } = await setUp();
  const { message, text, stream, replace } = await showEntity();
  tenant.clockOffsetMs = 9 * MINUTE;
  expect([await stream(true), await text("a")]).toEqual([0, 0]);
  tenant.clockOffsetMs = 10 * MINUTE;
  expect(isStreaming(message.content)).toBe(false);
  expect([await text("b"), await text("b"), await stream(true), await text("b")]).toEqual([200850, 300309, 0, 0]);
  expect([await replace(card([markdown("end", "a")])), await text("c")]).toEqual([0, 300309]);
  expect([await replace(STREAMING), await text("c")]).toEqual([0, 0]);
});

test("a patch overwrites an entity for good; it and a uuid each last only so long", async () => {
  const { feishu, tenant, code, send, showEntity } = await setUp();
  const { message, replace } = await showEntity();
  const patch = ({ id }) => code("PATCH", `im/v1/messages/${id}`, { content: card([markdown("patched")]) });
  expect([await patch(message), await replace(STREAMING)]).toEqual([0, 0]);
  expect(textOf(message.type, message.content)).toBe("patched");
  expect(await patch(feishu.say({ text: "theirs" }))).toBe(230001);

  const sendOnce = async () => (await send(STREAMING, "key")).data.message_id;
  const first = await sendOnce();
  expect(await sendOnce()).toBe(first);
  tenant.clockOffsetMs = 15 * DAY;
  expect(await sendOnce()).not.toBe(first);
  expect(await patch(message)).toBe(230031);
});

test("a card takes ten writes a second, and a message five patches", async () => {
  const { tenant, code, showEntity } = await setUp({});
  const frozen = Date.now();
  tenant.now = () => frozen;
  const { message, text } = await showEntity();
  const countUntilRefused = async (write) => {
    let count = 0;
    while (count < 20 && (await write()) === 0) count++;
    return count;
  };
  expect(await countUntilRefused(() => text("x"))).toBe(10);
  expect(await countUntilRefused(() => code("PATCH", `im/v1/messages/${message.id}`, { content: STREAMING }))).toBe(5);
});

test("a card past a limit is refused by CardKit and as a message; plain text is not markup", async () => {
  const { feishu, send, create } = await setUp();
  const nested = (depth) => (depth === 0 ? markdown("x") : { tag: "collapsible_panel", elements: [nested(depth - 1)] });
  const table = markdown("|a|\n|-|\n|1|");
  for (const [content, code] of [
    [card([]), 300307],
    [JSON.stringify({ elements: [markdown("1.0")] }), 300303],
    [card([markdown("x")], { update_multi: false }), 300302],
    [card(Array(201).fill({ tag: "hr" })), 300305],
    [card([markdown("x", "a"), markdown("y", "a")]), 300301],
    [card([markdown("x", "1a")]), 200220],
    [card([{ tag: "note" }]), 200861],
    [card([nested(6)]), 200220],
    [card([{ tag: "button", text: plain("x".repeat(101)) }]), 200220],
    [card([markdown("```"), table, table, table, table]), 230099],
    [card([markdown("![x](https://example.com/x.png)")]), 200570],
  ]) {
    expect([(await create(content)).code, (await send(content)).code], content).toEqual([code, 230099]);
  }
  const label = "x".repeat(100);
  const go = { tag: "button", text: plain(label), behaviors: [{ type: "callback", value: { tag: "note" } }] };
  await send(card([nested(5), table, table, table, go, { tag: "div", text: plain("![x](y) <at id=all></at>") }]));
  const [message] = feishu.botMessages();
  expect([message.mentions, buttonsOf(message.content)]).toEqual([[], [{ label, value: { tag: "note" } }]]);
  expect(() => feishu.press(message, "Stop")).toThrow('no button "Stop"');
});

test("a download needs the right type and at most 100 MB", async () => {
  const { feishu, code } = await setUp();
  const { id, content } = feishu.say({ voice: Buffer.allocUnsafe(100_000_001) });
  const download = (type) => code("GET", `im/v1/messages/${id}/resources/${JSON.parse(content).file_key}?type=${type}`);
  expect([await download("image"), await download("file")]).toEqual([234003, 234037]);
});

test("the scripted model trickles, reports usage, lists models and transcribes", async () => {
  const server = await serveModel({
    chat: () => ({ pieces: ["a", "b"], everyMs: 1, usage: { total_tokens: 7 } }),
    speech: async ({ fields }) => `${fields.model} heard ${await fields.file.text()}`,
    models: ["small", "large"],
  });
  onTestFinished(() => server.close());
  const { default: OpenAI } = await import("openai");
  const client = new OpenAI({ baseURL: `${server.url}/v1`, apiKey: "k" });
  const heard = [];
  for await (const { choices, usage } of await client.chat.completions.create({
    model: "m",
    messages: [],
    stream: true,
  })) {
    heard.push(usage ?? choices[0].delta.content ?? choices[0].finish_reason);
  }
  expect(heard).toEqual(["a", "b", "stop", { total_tokens: 7 }]);
  expect((await client.models.list()).data.map(({ id }) => id)).toEqual(["small", "large"]);
  const file = new File(["hello"], "voice.ogg");
  expect(await client.audio.transcriptions.create({ model: "ear", file })).toEqual({ text: "ear heard hello" });
});

test("on the demo page, a card's text stays text", () => {
  const hostile = '<code><img src=x onerror=1 <script> <font color="x" onclick=1> [a](javascript:1) "><b>\n\n<div>';
  const html = cardHtml(
    card([
      markdown(`<font color='grey'>quiet</font> ${hostile}`),
      { tag: "div", text: { ...plain(hostile), text_size: hostile } },
      { tag: "button", text: plain(hostile), behaviors: [{ type: "open_url", default_url: "javascript:1" }] },
      { tag: hostile },
    ]),
  );
  expect(html).toContain('data-colour="grey">quiet</span>');
  expect(new Set(html.match(/(?<=<)\w+/g))).toEqual(new Set(["div", "p", "span"]));
  expect(html).not.toContain('" onclick');
});
