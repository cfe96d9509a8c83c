// Groups, bursts, access, approvals and commands, end to end on both carriers.
import { join } from "node:path";
import { expect, test } from "vitest";
import { buttonsOf, textOf } from "../src/simulator/api/content.ts";
import { OTHER_BOT, OWNER_CHAT, OWNER_ID } from "../src/simulator/ids.ts";
import { CAT, put } from "./support/files.ts";
import { call, question, steps } from "./support/model.ts";
import { API_KEY, createWorld, gate, shown, withEachCarrier } from "./support/world.ts";

const ANN = { id: "ou_3ce7696872adf022666ad636d6ac92a0", name: "Ann" };
const BOB = { id: "ou_786f37bdc6a91fb89974a9ad0d62b43e", name: "Bob" };

async function start(options) {
  const world = await createWorld(options);
  world.feishu.tenant.scopes.add("im:message.group_msg");
  const resident = await world.run();
  await world.warm();
  const chatId = world.feishu.tenant.addChat({ type: "group" }).id;
  const inGroup = (text, more = {}) => ({ text, chatId, mentionsBot: true, ...more });
  /** Says something that must get no answer, which the answer to a later message shows. */
  const unanswered = async (utterance) => {
    world.feishu.say(utterance);
    expect(await world.ask({ text: "/status", chatId: utterance.chatId, mentionsBot: !!utterance.chatId })).toMatch(
      /idle, 0 waiting/,
    );
  };
  return { world, resident, chatId, inGroup, unanswered };
}

withEachCarrier("a conversation", (api) => {
  test("files, voice, forwards and quotes reach the agent", async () => {
    const { world } = await start({ api, env: { ROOST_SPEECH_MODEL: "ears", ROOST_MODEL_SEES_PICTURES: "1" } });
    world.model.speech = () => "spoken words";
    const prompt = async (utterance) => (await world.ask(utterance)) && question(world.model.requests.at(-1));
    const files = [{ name: "notes.txt", bytes: Buffer.from("the file's text") }];
    expect(await prompt({ text: "with a caption", files, pictures: [CAT] })).toMatch(
      /> the file's text.*with a caption/s,
    );
    expect(await prompt({ voice: Buffer.from("OggS") })).toContain("spoken words");
    expect(await prompt({ forwarded: [{ text: "/new", from: ANN.id }] })).toMatch(/^> .*\/new/m);

    world.model.chat = () => "My own answer.";
    await world.ask("say something");
    await world.settled();
    const quote = world.feishu.botMessages().at(-1);
    const calls = await world.callsOf(async () =>
      expect(await prompt({ text: "why?", quote })).toMatch(/> My own answer\..*why\?/s),
    );
    expect(calls).not.toContain("get");
  });

  test("a group needs a mention, unless its settings say otherwise; the discussion is read once", async () => {
    const { world, chatId, inGroup, unanswered } = await start({ api });
    const plain = (text, more) => ({ text, chatId, ...more });
    world.feishu.tenant.names.set(ANN.id, ANN.name);
    await unanswered(plain("@_all the launch is on Friday", { from: ANN.id }));
    expect(await world.ask(inGroup("when?"))).toMatch(/Ann.*the launch is on Friday.*when\?/s);
    expect(await world.ask(inGroup("sure?"))).not.toContain("Friday");

    await world.ask(inGroup("/config groups.keywords help，帮忙"));
    expect(await world.ask(plain("请帮忙"))).toContain("请帮忙");
    await unanswered(plain("thanks", { quote: world.feishu.botMessages().at(-1) }));
    await world.ask(inGroup("/config FEISHU_GROUP_ALSO_ON_REPLY true"));
    await world.settled();
    expect(await world.ask(plain("and then?", { quote: world.feishu.botMessages().at(-1) }))).toContain("and then?");
    await world.ask(inGroup("/config groups.policy open"));
    expect(await world.ask(plain("anything"))).toContain("anything");
    await unanswered({ text: "another group", chatId: world.feishu.tenant.addChat({ type: "group" }).id });
  });

  test("a burst is one turn; later messages wait visibly, or steer", async () => {
    const { world } = await start({ api });
    world.model.chat = (request) => (question(request).includes("c") ? question(request) : gate());
    for (const [index, text] of ["a", "b", "c"].entries()) {
      world.feishu.say({ text });
      await expect.poll(() => world.model.requests).toHaveLength(index + 1);
    }
    expect(await world.repliesWhen(1)).toEqual(["a\n\nb\n\nc"]);

    const held = gate();
    world.model.chat = (request) =>
      question(request) === "work"
        ? steps(call("ls", {}), () => held.then(() => "Worked."))(request)
        : `[${question(request)}]`;
    world.feishu.say({ text: "work" });
    await world.card(/✓ ls/);
    const later = world.feishu.say({ text: "later" });
    await expect.poll(() => later.reactions).toEqual(["Get"]);
    world.feishu.say({ text: "/steer faster" });
    await expect.poll(world.status).toMatchObject({ queue: { waiting: 2 } });
    expect(await world.ask("/status")).toContain("running, 2 waiting");
    held.open();
    await world.card(/\[later\]/);
    await world.settled();
    expect(world.replies()).toEqual(["a\n\nb\n\nc", "Worked.\n\n[faster]", expect.any(String), "[later]"]);
    expect(world.model.requests.at(-1).messages[1]).toEqual({ role: "user", content: "a\n\nb\n\nc" });
  });

  test("invitations count from the next message, and the owner cannot be locked out", async () => {
    const { world, inGroup, unanswered } = await start({ api });
    const tools = () => world.model.requests.at(-1).tools.map((tool) => tool.function.name);
    await unanswered(inGroup("hi", { from: ANN.id }));
    expect(await world.ask(inGroup("/invite user @Ann", { mentions: [ANN] }))).toBe("Invited as member: `Ann`.");
    expect(await world.ask({ text: "hi", from: ANN.id })).toBe("echo: hi");
    expect(tools()).not.toEqual(expect.arrayContaining([expect.stringMatching(/^(write|bash|feishu_config_set)$/)]));
    expect(await world.ask({ text: `/invite user ${BOB.id}`, from: ANN.id })).toContain("Only the owner and admins");

    await world.ask(inGroup("/invite admin @Ann", { mentions: [ANN] }));
    expect(await world.ask({ text: `/remove admin ${OWNER_ID}`, from: ANN.id })).toContain(
      "owner's access cannot be changed",
    );
    expect(await world.ask({ text: `/invite admin ${BOB.id}`, from: ANN.id })).toContain("Only the owner can");
    await world.ask({ text: "/invite all group", from: ANN.id });
    expect(await world.ask(inGroup("in the group", { from: BOB.id }))).toContain("in the group");
    await unanswered({ text: "not in private", from: BOB.id });
    await unanswered(
      inGroup("nor in a later group", { from: BOB.id, chatId: world.feishu.tenant.addChat({ type: "group" }).id }),
    );

    await world.ask(inGroup("/remove group"));
    await world.ask(inGroup("/remove user @Ann", { mentions: [ANN] }));
    await unanswered(inGroup("gone", { from: ANN.id }));
    expect(world.model.requests).toHaveLength(2);
  });

  test("what is outside the workspace takes one press, by someone entitled, once", async () => {
    const { world, inGroup } = await start({ api });
    const projects = join(world.folder, "projects");
    put(join(projects, "README.md"), "A fine project");
    world.model.chat = steps(
      call("ls", { path: projects }),
      call("read", { path: join(projects, "README.md") }),
      (all) => all.at(-1),
    );
    await world.ask(inGroup("/invite group"));
    world.feishu.say(inGroup("summarise the README"));
    const card = await world.card(
      new RegExp(`${projects}\\s+\`\`\`\\s+Or mention me with \`/approve \\w{4}\` or \`/deny`),
    );
    expect(card.cardId).toBeUndefined();
    const asShown = { ...card };
    world.feishu.press(card, "Allow", ANN.id);
    await world.card(/not yours to decide/);
    world.feishu.press(card, "Allow");
    await Promise.all([world.card(/A fine project/), world.card(/Allowed$/)]);
    expect(buttonsOf(card.content)).toEqual([]);
    world.feishu.press(asShown, "Deny");
    await world.card(/No such request is waiting/);

    world.feishu.say(inGroup("a member asks", { from: ANN.id }));
    const forOwner = await world.card(/For a request by/);
    expect(forOwner.chatId).toBe(OWNER_CHAT);
    expect(await world.ask({ text: "/approve", sentAt: forOwner.createdAt - 60_000 })).toContain("Add the code");
    world.model.chat = steps(undefined, ([result]) => result);
    world.feishu.say({ text: "/deny" });
    await world.card(/it was denied/);
  });

  test("a question takes a press or a typed answer, and a setting that lets more people in asks first", async () => {
    const { world } = await start({ api });
    world.model.chat = steps(
      call("ask_user", { question: "Which?", options: ["Tea", "Coffee"] }),
      ([answer]) => `You chose ${answer}`,
    );
    for (const [reply, chosen] of [
      [(card) => world.feishu.press(card, "Coffee"), "Coffee"],
      [() => world.feishu.say({ text: "water, please" }), "water, please"],
    ]) {
      world.feishu.say({ text: "ask me" });
      await reply(await world.card(/Press one/));
      await world.card(`You chose ${chosen}`);
      await world.settled();
    }

    const set = (key, value) => ["feishu_config_set", { key, value }];
    world.model.chat = steps(
      { calls: [set("reply.process", "off"), set("model.apiKey", "x"), set("groups.policy", "open")] },
      (all) => all.join("\n"),
    );
    world.feishu.say({ text: "configure" });
    const [, code] = /\/approve (\w{4})/.exec(shown(await world.card(/\/config groups.policy open/)));
    world.feishu.say({ text: `/deny ${code.toLowerCase()}` });
    await world.card(/process is now "off".*not a setting that can be changed.*denied/s);
  });

  test("sessions, models and settings change by command or button, and outlive a restart", async () => {
    const { world, resident } = await start({ api });
    const history = async () => (await world.ask("?")) && JSON.stringify(world.model.requests.at(-1).messages.slice(1));
    const pressing = async (command, label, expected) => {
      await world.ask(command);
      world.feishu.press(world.feishu.botMessages().at(-1), label);
      await world.card(expected);
    };
    await world.ask("first session");
    await pressing("/commands", "New session", /New session\. /);
    expect(await history()).not.toContain("first session");
    await pressing("／resume", "2. first session", /Back in/);
    expect(await history()).toContain("first session");
    await pressing("/model", "other", /this chat uses `other`/);
    world.model.chat = () => "notes";
    expect(await world.ask("/compact")).toContain("now a summary");
    expect(await world.ask("/config access full")).toContain("highest level");
    expect(await world.ask("/config")).not.toMatch(new RegExp(`${API_KEY}|apiKey|secret`));
    expect(await world.ask("/config language zh")).toContain("对所有未单独设置的聊天生效");
    expect(await world.ask("/nonsense")).toContain("没有 `/nonsense` 这个命令");

    await resident.kill("SIGTERM");
    const again = await world.run();
    expect(await history()).not.toContain("first session");
    expect(world.model.requests.at(-1).model).toBe("other");
    expect(await world.ask("/reconnect")).toBe("正在重新连接。");
    await expect.poll(() => again.log).toMatch(/asked for in a chat.*listening/s);
    expect(await world.ask("/config clear all")).toContain("taken back");
  });
});

test("bots are ignored unless allowed, and then capped", async () => {
  const { world, inGroup, unanswered } = await start({ api: "https", config: { groups: { botTurns: 2 } } });
  const fromBot = (text) => inGroup(text, { fromBot: true });
  await world.ask(inGroup("/invite group"));
  await unanswered(fromBot("build failed"));
  await world.ask(inGroup("/config groups.bots true"));
  for (const text of ["/new", "second"])
    expect(await world.ask(fromBot(text))).toMatch(new RegExp(`^echo: .*${text}`, "s"));
  await unanswered(fromBot("third"));
  expect((await world.status()).refusals).toMatchObject([{ senderId: OTHER_BOT.id }]);
});

test("seats go round the chats, two people never share a turn, and /new interrupts", async () => {
  const { world, inGroup } = await start({ api: "https", config: { concurrency: 2 } });
  await world.ask(inGroup("/invite group"));
  const gates = [];
  world.model.chat = () => gates[gates.push(gate()) - 1];
  for (const text of ["t1", "t2", "t3"]) world.feishu.say(inGroup(text, { thread: true }));
  await expect.poll(() => gates).toHaveLength(2);
  world.feishu.say({ text: "direct" });
  await expect.poll(world.status).toMatchObject({ queue: { running: 2, waiting: 2 } });
  gates[0].open("ok");
  await expect.poll(() => world.model.requests.map(question).at(2)).toBe("direct");

  world.model.chat = (request) => question(request).split("\n").at(-1);
  gates[1].open("ok");
  expect(await world.ask("/new")).toBeDefined();
  await world.card(/New session\./);
  await world.settled();
  expect(world.replies()).toContain("Stopped.");
  world.feishu.say(inGroup("mine"));
  world.feishu.say(inGroup("hers", { from: ANN.id }));
  await world.card(/^hers/);
  expect(world.replies().slice(-2)).toEqual(["mine", "hers"]);
});

test("an approval expires, and status says when buttons are not heard", async () => {
  const world = await createWorld({ api: "https", config: { approvalMinutes: 0.005 } });
  world.feishu.tenant.subscribesCallbacks = false;
  world.model.chat = steps(
    call("feishu_send", { text: "<at id=all></at>\u202e", target: BOB.id }),
    ([result]) => result,
  );
  await world.run();
  world.feishu.say({ text: "tell Bob" });
  await world.card(/nobody answered/);
  const card = await world.card(/Expired/);
  expect([card.mentions, textOf(card.type, card.content)]).toEqual([[], expect.stringContaining("\\u{202e}")]);
  await expect.poll(world.status).toMatchObject({ buttonProblem: expect.stringContaining("not subscribed") });
});
