// Commands and requests that arrive late, early or in the wrong place.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CallError } from "../src/core/channel.ts";
import { afterFailedSend, afterFailedUpdate } from "../src/core/delivery.ts";
import { masking } from "../src/core/secrets.ts";
import { clip, oneLine } from "../src/core/text.ts";
import { BOT_ID } from "../src/simulator/ids.ts";
import { CAT, put } from "./support/files.ts";
import { call, question, steps } from "./support/model.ts";
import { API_KEY, createWorld, failing, gate } from "./support/world.ts";

const ANN = { id: "ou_3ce7696872adf022666ad636d6ac92a0", name: "Ann" };
const BUSY = { deltas: [{ content: "busy" }], ending: "silence" };

async function start(options) {
  const world = await createWorld({ api: "https", ...options });
  const resident = await world.run();
  await world.warm();
  return { world, resident };
}

test("a bare /approve does not allow a request whose card never arrived", async () => {
  const { world } = await start();
  const path = join(world.folder, "outside.txt");
  world.feishu.gateway.faults = failing("send", { kind: "bad-gateway" });
  world.model.chat = steps(call("write", { path, content: "x" }), "Written.");
  world.feishu.say({ text: "write" });
  await expect.poll(world.status).toMatchObject({ outbox: { pending: 2 } });
  world.feishu.say({ text: "/approve" });
  await expect.poll(world.status).toMatchObject({ outbox: { pending: 3 } });
  expect(existsSync(path)).toBe(false);
  world.feishu.gateway.faults = () => undefined;
  await world.card(/Add the code/);
  world.feishu.say({ text: "/approve" });
  await world.card(/Finished\. The answer is in the card above/);
  expect(existsSync(path)).toBe(true);
});

test("/stop is about what was running when it was sent, and waits for no other command", async () => {
  const { world } = await start();
  world.model.chat = () => BUSY;
  world.feishu.say({ text: "first" });
  const first = { ...(await world.card(/busy/)) };
  world.feishu.say({ text: "second" });
  world.feishu.press(first, "Stop");
  await expect.poll(() => world.model.requests).toHaveLength(2);
  world.feishu.press(first, "Stop");
  world.feishu.say({ text: "/stop", sentAt: first.createdAt - 1000 });
  await world.card(/Nothing of yours/);
  expect(await world.status()).toMatchObject({ queue: { running: 1 } });

  world.feishu.gateway.faults = failing("chats", { kind: "lost-reply", by: "silence" });
  world.feishu.say({ text: "/invite all group" });
  world.feishu.say({ text: "/stop" });
  await world.card(/^Stopped\.$/);
  world.model.chat = () => gate();
  const compact = world.feishu.say({ text: "/compact" });
  await expect.poll(() => compact.reactions).toEqual(["Get"]);
  world.feishu.say({ text: "/stop" });
  await expect.poll(() => world.replies().filter((text) => text === "Stopped.")).toHaveLength(2);
  expect(await world.status()).toMatchObject({ queue: { running: 1 } });
  world.model.chat = question;
  expect(await world.ask("/new a haiku")).toBe("a haiku");
  expect(world.model.requests.at(-1).messages).toHaveLength(2);
});

test("in a group, a question takes only what is meant for it, and the owner's approved read stays the owner's", async () => {
  const { world } = await start();
  world.feishu.tenant.scopes.add("im:message.group_msg");
  const chatId = world.feishu.tenant.addChat({ type: "group" }).id;
  const say = (text, more) => world.feishu.say({ text, chatId, ...more });
  const path = put(join(world.folder, "diary.txt"), "dear diary");
  world.model.chat = steps(
    call("ask_user", { question: "Which folder?" }),
    call("read", { path }),
    ([folder]) => `In ${folder}`,
  );
  say("look", { mentionsBot: true });
  await world.card(/mention me with your reply/);
  say("@Ann yes, go ahead", { mentions: [ANN] });
  say("/tmp");
  await world.card(/diary\.txt/);
  say("/approve");
  await world.card(/In \/tmp/);

  say("/invite group @Roost", { mentions: [{ id: BOT_ID, name: "Roost" }] });
  await world.card(/can now use me/);
  world.model.chat = () => "Hello Ann";
  say("what did you read?", { mentionsBot: true, from: ANN.id });
  await world.card(/Hello Ann/);
  expect(JSON.stringify(world.model.requests.at(-1))).not.toContain("dear diary");
});

test("photos sent one by one are each fetched and described once", async () => {
  const { world } = await start({ env: { FEISHU_VISION_MODEL: "eyes" } });
  const chats = () => world.model.requests.filter(({ model }) => model === "chat");
  world.model.chat = (request) => (request.model === "eyes" ? "a cat" : chats().length < 3 ? gate() : "Three cats.");
  const calls = await world.callsOf(async () => {
    for (const count of [1, 2, 3]) {
      world.feishu.say({ pictures: [CAT] });
      await expect.poll(chats).toHaveLength(count);
    }
  });
  expect(calls.filter((route) => route === "download")).toHaveLength(3);
  expect(world.model.requests).toHaveLength(6);
  expect(world.replies()).toEqual(["Three cats."]);
});

test("a command that is too old offers no /retry, which would repeat an earlier turn", async () => {
  const { world } = await start();
  await world.ask("pay");
  expect(await world.ask({ text: "/compact", sentAt: Date.now() - 13 * 3_600_000 })).toMatch(
    /not acted on it\.\s+- `\/compact`$/,
  );
});

test("a secret that was cut short is not shown in part", () => {
  const mask = masking([API_KEY]);
  expect(mask(oneLine(`key ${API_KEY}`, 20))).toBe("key …");
  expect(mask(clip(API_KEY + "x".repeat(100), 20))).not.toContain(API_KEY.slice(0, 6));
});

test("no outage is long enough to give up on a message or leave a card spinning; a poisoned one can be overtaken", () => {
  const to = { id: "oc_1" };
  const view = { markdown: "x" };
  const [offline, broken, blocked] = [["transient"], ["transient", 502], ["setup", 99991401]].map(
    ([kind, code]) => new CallError(kind, "", { code }),
  );
  for (const error of [offline, broken, blocked]) {
    expect(
      afterFailedUpdate({ to, parcel: { kind: "update", view, isEssential: false }, failures: 5000 }, false, error, 0)
        .action,
    ).toBe("retry");
    expect(
      afterFailedSend({ to, parcel: { kind: "text", view, form: "plain" }, failures: 4096 }, error, 0).action,
    ).toBe("retry");
  }
  const attempt = { to, parcel: { kind: "text", view, form: "card" }, failures: 9 };
  expect([offline, broken].map((error) => afterFailedSend(attempt, error, 0).mayBeOvertaken)).toEqual([
    undefined,
    true,
  ]);
});
