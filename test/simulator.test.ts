// The rules that the simulator enforces on messages. Other tests prove nothing if these give way.
import { once } from "node:events";
import { expect, test } from "vitest";
import WebSocket from "ws";
import { decodeFrame } from "../src/simulator/frames.ts";
import { APP, OTHER_BOT, OWNER_CHAT, OWNER_ID } from "../src/simulator/ids.ts";
import { STREAMING, setUp } from "./support/platform.ts";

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

test("a download needs the right type and at most 100 MB", async () => {
  const { feishu, code } = await setUp();
  const { id, content } = feishu.say({ voice: Buffer.allocUnsafe(100_000_001) });
  const download = (type) => code("GET", `im/v1/messages/${id}/resources/${JSON.parse(content).file_key}?type=${type}`);
  expect([await download("image"), await download("file")]).toEqual([234003, 234037]);
});
