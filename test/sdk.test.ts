// The simulator, checked by a client that we did not write.

import { createReadStream } from "node:fs";
import * as lark from "@larksuiteoapi/node-sdk";
import { expect, onTestFinished, test } from "vitest";
import { packagePath } from "../src/config/package.ts";
import { APP, OWNER_CHAT, OWNER_ID } from "../src/simulator/ids.ts";
import { startSimulator } from "./support/lark-cli.ts";

const quiet = { error() {}, warn() {}, info() {}, debug() {}, trace() {} };

test("the official SDK hears events, sends, uploads and is refused", async () => {
  const feishu = await startSimulator();
  const options = { appId: APP.id, appSecret: APP.secret, domain: feishu.loopback.url, logger: quiet };
  const heard = [];
  const socket = new lark.WSClient(options);
  onTestFinished(() => socket.close({ force: true }));
  const eventDispatcher = new lark.EventDispatcher({ logger: quiet });
  await socket.start({
    eventDispatcher: eventDispatcher.register({ "im.message.receive_v1": (event) => void heard.push(event) }),
  });
  await expect.poll(() => feishu.events.connected).toBe(1);
  const { id } = feishu.say({ text: "你好" });
  await expect.poll(() => feishu.events.acknowledged).toBe(1);
  expect(heard).toMatchObject([
    { sender: { sender_id: { open_id: OWNER_ID } }, message: { message_id: id, content: '{"text":"你好"}' } },
  ]);

  const { im } = new lark.Client(options);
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
