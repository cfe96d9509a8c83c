// The simulator, checked by a client that we did not write.

import { createReadStream } from "node:fs";
import { buffer } from "node:stream/consumers";
import * as lark from "@larksuiteoapi/node-sdk";
import { expect, onTestFinished, test, vi } from "vitest";
import { packagePath } from "../src/config/package.ts";
import { elementText, isStreaming, textOf } from "../src/simulator/api/content.ts";
import { APP, OWNER_CHAT, OWNER_ID } from "../src/simulator/ids.ts";
import { startSimulator } from "./support/lark-cli.ts";

const quiet = { error() {}, warn() {}, info() {}, debug() {}, trace() {} };

/** The SDK's token cache is shared between clients, and each simulator mints its own. */
const clientOf = ({ loopback }) =>
  new lark.Client({
    appId: APP.id,
    appSecret: APP.secret,
    domain: loopback.url,
    logger: quiet,
    cache: new lark.DefaultCache(),
  });

test("the official SDK hears events, sends, uploads and is refused", async () => {
  const feishu = await startSimulator();
  const options = { appId: APP.id, appSecret: APP.secret, domain: feishu.loopback.url, logger: quiet };
  const heard = [];
  const onReady = vi.fn();
  const socket = new lark.WSClient({ ...options, onReady });
  onTestFinished(() => socket.close({ force: true }));
  const eventDispatcher = new lark.EventDispatcher({ logger: quiet });
  await socket.start({
    eventDispatcher: eventDispatcher.register({
      "im.message.receive_v1": (event) => void heard.push(event),
      "card.action.trigger": (event) => void heard.push(event),
    }),
  });
  await expect.poll(() => onReady).toHaveBeenCalled();
  const { id } = feishu.say({ text: "你好" });
  await expect.poll(() => feishu.events.acknowledged).toBe(1);
  expect(heard).toMatchObject([
    { sender: { sender_id: { open_id: OWNER_ID } }, message: { message_id: id, content: '{"text":"你好"}' } },
  ]);

  const button = {
    tag: "button",
    text: { tag: "plain_text", content: "Go" },
    behaviors: [{ type: "callback", value: { n: 1 } }],
  };
  const shown = feishu.say({ card: { schema: "2.0", body: { elements: [button] } }, withoutEvent: true });
  feishu.press(shown, "Go");
  await expect.poll(() => feishu.events.acknowledged).toBe(2);
  expect(heard[1]).toMatchObject({
    operator: { open_id: OWNER_ID },
    action: { value: { n: 1 } },
    context: { open_message_id: shown.id },
  });

  const { im } = clientOf(feishu);
  const image = createReadStream(packagePath("fixtures/pictures/cat.png"));
  const { image_key } = await im.image.create({ data: { image_type: "message", image } });
  const send = (msg_type, content) =>
    im.message.create({
      params: { receive_id_type: "chat_id" },
      data: { receive_id: OWNER_CHAT, msg_type, content: JSON.stringify(content) },
    });
  expect(await send("image", { image_key })).toMatchObject({
    code: 0,
    data: { chat_id: OWNER_CHAT, msg_type: "image" },
  });

  const card = (content) => send("interactive", { schema: "2.0", body: { elements: [{ tag: "markdown", content }] } });
  const refusal = (sending) => sending.catch((error) => error.response.data.code);
  expect(await refusal(card("字".repeat(10_000)))).toBe(230025);
  expect(await refusal(card("![x](https://example.com/x.png)"))).toBe(230099);
  expect(await refusal(card("|a|\n|-|\n|1|\n\n".repeat(4)))).toBe(230099);
  await card("`<at id=all></at>`");
  expect(feishu.botMessages().at(-1).mentions).toHaveLength(1);
});

test("the official SDK streams a card, patches it and reacts", async () => {
  const feishu = await startSimulator();
  const { im, cardkit } = clientOf(feishu);
  const json = (content, streaming_mode) =>
    JSON.stringify({
      schema: "2.0",
      config: { streaming_mode },
      body: { elements: [{ tag: "markdown", element_id: "a", content }] },
    });
  const { card_id } = (await cardkit.v1.card.create({ data: { type: "card_json", data: json("…", true) } })).data;
  await im.message.reply({
    path: { message_id: feishu.say({ text: "hi" }).id },
    data: { msg_type: "interactive", content: JSON.stringify({ type: "card", data: { card_id } }) },
  });
  const [message] = feishu.botMessages();
  const stream = (content, sequence) =>
    cardkit.v1.cardElement.content({ path: { card_id, element_id: "a" }, data: { content, sequence } });

  await stream("你好", 1);
  expect(elementText(message.content, "a")).toBe("你好");
  await cardkit.v1.card.settings({
    path: { card_id },
    data: { settings: '{"config":{"streaming_mode":false}}', sequence: 2 },
  });
  expect(await stream("late", 3)).toMatchObject({ code: 300309 });
  await cardkit.v1.card.update({
    path: { card_id },
    data: { card: { type: "card_json", data: json("again", true) }, sequence: 3 },
  });
  expect(isStreaming(message.content)).toBe(true);

  const path = { message_id: message.id };
  await im.message.patch({ path, data: { content: json("patched") } });
  await im.messageReaction.create({ path, data: { reaction_type: { emoji_type: "DONE" } } });
  expect([textOf("interactive", message.content), message.reactions]).toEqual(["patched", ["DONE"]]);
});

test("the official SDK pages through history and groups, and opens a merged forward", async () => {
  const feishu = await startSimulator();
  const { im } = clientOf(feishu);
  const collect = async (pages, field) => {
    const values = [];
    for await (const { items } of await pages) values.push(...items.map((item) => item[field]));
    return values;
  };
  const said = ["a", "b", "c", "d", "e"].map((text) => feishu.say({ text }).id);
  const params = { container_id_type: "chat", container_id: OWNER_CHAT, page_size: 2 };
  expect(await collect(im.message.listWithIterator({ params }), "message_id")).toEqual(said);
  const groups = ["a", "b", "c"].map((name) => feishu.tenant.addChat({ type: "group", name }).id);
  expect(await collect(im.chat.listWithIterator({ params: { page_size: 2 } }), "chat_id")).toEqual(groups);

  const bytes = Buffer.from("report");
  const { id } = feishu.say({ forwarded: [{ files: [{ name: "报告.txt", bytes }] }] });
  const { items } = (await im.message.get({ path: { message_id: id } })).data;
  expect(items).toMatchObject([{ msg_type: "merge_forward" }, { msg_type: "file", upper_message_id: id }]);
  const { file_key } = JSON.parse(items[1].body.content);
  const file = await im.messageResource.get({ path: { message_id: id, file_key }, params: { type: "file" } });
  expect(await buffer(file.getReadableStream())).toEqual(bytes);
});
