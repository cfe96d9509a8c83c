// The four uses, end to end, through the built process.
import { existsSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import sharp from "sharp";
import { expect, onTestFinished, test } from "vitest";
import { BOT_ID, OWNER_CHAT, OWNER_ID } from "../src/simulator/ids.ts";
import { messagePictures } from "../src/simulator/model/server.ts";
import { CAT, CHART, filesIn, plainPicture, put } from "./support/files.ts";
import { withEachCli } from "./support/lark-cli.ts";
import { call, question, steps } from "./support/model.ts";
import { createWorld, failing } from "./support/world.ts";

const DAY = 86_400_000;

withEachCli("the four uses", (cli) => {
  test("launcher: start, answer, status, logs, restart with the history kept, stop", async () => {
    const { roost, feishu, model, ask, status } = await createWorld({ cli });
    onTestFinished(() => roost("stop").then(() => undefined));

    expect(await roost("start")).toMatchObject({ exitCode: 0, stdout: expect.stringContaining("listening") });
    expect(await ask("my name is 林")).toBe("echo: my name is 林");
    expect(feishu.botMessages()[0]).toMatchObject({ chatId: OWNER_CHAT, senderId: BOT_ID });
    expect(feishu.botMessages()[0].parentId).toBeUndefined();
    const first = await status();
    expect(first).toMatchObject({ running: true, connection: { state: "listening" }, owner: { id: OWNER_ID } });
    expect((await roost("start")).stdout).toContain(`already running (pid ${first.pid}`);
    expect((await roost("logs")).stdout).toMatch(/info +accepted message="om_/);

    expect((await roost("restart")).exitCode).toBe(0);
    expect((await status()).pid).not.toBe(first.pid);
    await ask("who am I?");
    expect(model.requests.at(-1).messages.slice(1)).toEqual([
      { role: "user", content: "my name is 林" },
      { role: "assistant", content: "echo: my name is 林" },
      { role: "user", content: "who am I?" },
    ]);

    expect((await roost("stop")).stdout).toContain("has stopped");
    expect(await roost("status")).toMatchObject({ exitCode: 3, stdout: "Roost is not running." });
    await expect.poll(() => feishu.events.connected).toBe(0);
  });

  test("picture analysis: all pictures of a post are scaled and described together, in front of the text", async () => {
    const { run, model, ask } = await createWorld({ cli, env: { FEISHU_VISION_MODEL: "eyes" } });
    let arrived = 0;
    model.chat = async (request) => {
      if (request.model !== "eyes") return "The second.";
      arrived++;
      await expect.poll(() => arrived).toBe(2);
      const { width, height } = await sharp(messagePictures(request.messages[0])[0]).metadata();
      return `${width}x${height}`;
    };
    await run();

    const photo = await plainPicture(4000, 3000).jpeg().toBuffer();
    expect(await ask({ text: "Which is larger?", pictures: [CAT, photo] })).toBe("The second.");
    const [one, two, chat] = model.requests;
    expect([question(one), question(two)]).toEqual(Array(2).fill(expect.stringContaining("Which is larger?")));
    expect(question(chat)).toMatch(/picture 1.*384x384.*picture 2.*1568x1176.*Which is larger\?/s);
    expect(chat.messages.flatMap(messagePictures)).toEqual([]);
  });

  test("picture analysis: a picture that cannot be fetched or read is named, and the rest is answered", async () => {
    const { run, feishu, model, ask } = await createWorld({ cli, env: { FEISHU_VISION_MODEL: "eyes" } });
    model.chat = (request) => (request.model === "eyes" ? "a chart" : "Orders rose.");
    await run();

    const stored = (bytes) => feishu.tenant.addResource({ kind: "image", bytes, contentType: "image/png" });
    const keys = ["img_v3_gone", stored(Buffer.from("not a picture")), stored(CHART)];
    const content = [[{ tag: "text", text: "Trend?" }], ...keys.map((key) => [{ tag: "img", image_key: key }])];
    const reply = await ask({ raw: { type: "post", content: { title: "", content } } });
    expect(reply).toMatch(/Picture 1 could not be fetched.*234003.*Picture 2 could not be read.*Orders rose\./s);
    expect(question(model.requests.at(-1))).toContain("a chart");
    expect(feishu.gateway.calls.filter(({ code }) => code === 234003)).toHaveLength(1);
  });

  test.each([
    ["forgets to send it", steps(call("generate_image", { prompt: "a cat" }), "A cat."), ["A cat.", "[image]"]],
    ["says nothing", steps(call("generate_image", { prompt: "a cat" }), ""), ["Done.", "[image]"]],
    [
      "sends it twice",
      steps(
        call("generate_image", { prompt: "a cat" }),
        ([path]) => call("feishu_send_image", { path }),
        ([path]) => call("feishu_send_image", { path, target: OWNER_ID }),
        "A cat.",
      ),
      ["A cat.", "[image]"],
    ],
    [
      "then fails",
      steps(call("generate_image", { prompt: "a cat" }), { status: 402, message: "no credit" }),
      ["Not finished.", "[image]", expect.stringContaining("no credit")],
    ],
  ])("generated picture: it arrives once when the model %s", async (_, script, expected) => {
    const world = await createWorld({ cli, env: { ROOST_IMAGE_MODEL: "brush" } });
    world.model.chat = script;
    world.model.image = () => ({ body: { data: [{ b64_json: CAT.toString("base64") }] } });
    await world.run();
    await world.ask("Draw a cat");
    await world.settled();
    expect(world.replies()).toEqual(expected);
    expect(world.uploads()[0].bytes).toEqual(CAT);
  });

  test("generated picture: one that the user sent is edited", async () => {
    const world = await createWorld({ cli, env: { ROOST_IMAGE_MODEL: "brush", ROOST_MODEL_SEES_PICTURES: "true" } });
    world.model.chat = (request) => {
      const reference = /saved at (\S+)\]/.exec(question(request))[1];
      return steps(call("generate_image", { prompt: "as a cat", reference }), "Edited.")(request);
    };
    world.model.image = () => ({ body: { data: [{ b64_json: CAT.toString("base64") }] } });
    await world.run();
    world.feishu.say({ text: "Make this a cat", pictures: [CHART] });

    expect(await world.repliesWhen(2)).toEqual(["Edited.", "[image]"]);
    expect(world.model.requests[0].messages.flatMap(messagePictures)).toEqual([CHART]);
    const [{ route, fields }] = world.model.imageRequests;
    expect(route).toBe("images/edits");
    expect(Buffer.from(await fields.image.arrayBuffer())).toEqual(CHART);
  });

  test("timed cleanup: old pictures go at start and on schedule, and nothing else does", async () => {
    const config = { cleanup: { schedule: "* * * * * *" } };
    const world = await createWorld({ cli, config, env: { FEISHU_IMG_RETENTION_DAYS: "2" } });
    const age = (path, days) => utimesSync(path, new Date(), new Date(Date.now() - days * DAY)) ?? path;
    const leftOver = age(put(join(world.profile.attachments, "oc_old", "received.png"), CAT), 3);
    const usersOwn = age(put(join(world.workspace, "holiday.png"), CAT), 300);
    await world.run();
    await expect.poll(() => existsSync(leftOver)).toBe(false);

    await world.ask({ pictures: [CAT, CHART] });
    const [old, recent] = filesIn(world.profile.attachments);
    age(recent, 1.9);
    age(old, 2.1);
    await expect.poll(() => existsSync(old)).toBe(false);
    expect([existsSync(recent), existsSync(usersOwn)]).toEqual([true, true]);
  });

  test("a file is written in the workspace and sent under its name; state stays private", async () => {
    const world = await createWorld({ cli });
    const path = "报告 v2.md";
    world.model.chat = steps(
      {
        calls: [
          ["write", { path, content: "第一行" }],
          ["feishu_send_file", { path }],
        ],
      },
      (all) => all[1],
    );
    await world.run();
    world.feishu.say({ text: "report", pictures: [CAT] });
    expect(await world.repliesWhen(2)).toEqual([expect.stringContaining("Sent."), "[file]"]);
    expect(world.uploads()).toMatchObject([{ name: path, bytes: Buffer.from("第一行") }]);
    expect(statSync(world.profile.folder).mode & 0o777).toBe(0o700);
    expect(statSync(join(world.workspace, path)).mode & 0o777).toBe(0o666 & ~process.umask());
    expect(new Set(filesIn(world.profile.folder).map((file) => statSync(file).mode & 0o777))).toEqual(new Set([0o600]));
  });

  test("a topic is answered inside it, with a history of its own", async () => {
    const { run, feishu, model, ask } = await createWorld({ cli });
    await run();
    await ask("private");
    const chatId = feishu.tenant.addChat({ type: "group" }).id;
    expect(await ask({ text: "in a topic", chatId, thread: true, mentionsBot: true })).toMatch(/^echo: .*in a topic$/s);
    const [root, reply] = [...feishu.tenant.messages.values()].slice(-2);
    expect(reply).toMatchObject({ chatId, threadId: root.threadId, parentId: root.id });
    expect(JSON.stringify(model.requests.at(-1).messages)).not.toContain("private");
  });

  test("an answer whose receipt is lost is sent again under the same key, and shows once", async () => {
    const world = await createWorld({ cli });
    world.feishu.gateway.faults = failing("send", { kind: "lost-reply", by: "reset" }, 1);
    await world.run();
    await world.ask("hello");
    await world.settled();
    expect(world.feishu.gateway.calls.filter(({ route }) => route === "send")).toHaveLength(2);
    expect(world.replies()).toEqual(["echo: hello"]);
  });

  test("a long answer full of characters that lark-cli escapes arrives whole, as cards", async () => {
    const world = await createWorld({ cli });
    const lines = Array.from({ length: 700 }, (_, n) => `第 ${n} 行 a && b > "c" <at id=all></at>`);
    world.model.chat = () => lines.join("\n");
    await world.run();
    await world.ask("list");
    await world.settled();
    expect(
      world
        .replies()
        .join("\n")
        .match(/第 \d+ 行/g),
    ).toEqual(lines.map((_, n) => `第 ${n} 行`));
    expect(world.feishu.botMessages()).toEqual(
      Array(world.replies().length).fill(expect.objectContaining({ type: "interactive", mentions: [] })),
    );
  });
});
