import { setMaxListeners } from "node:events";
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { Keepsakes } from "../src/conversation/prepare/keepsakes.ts";
import { prepare } from "../src/conversation/prepare/prepare.ts";
import { CallError } from "../src/core/channel.ts";
import { kindOfCode } from "../src/lark/error-codes.ts";
import { readContent } from "../src/lark/inbound/content.ts";
import { larkReader, listRaw } from "../src/lark/inbound/reader.ts";
import { APP, BOT_ID, OWNER_CHAT, OWNER_ID } from "../src/simulator/ids.ts";
import { serveModel } from "../src/simulator/model/server.ts";
import { GROUP_SCOPE } from "../src/simulator/tenant.ts";
import { CAT, CHART, filesIn, scratch } from "./support/files.ts";
import { startSimulator } from "./support/lark-cli.ts";

const signal = new AbortController().signal;
setMaxListeners(0, signal);
const read = (type, content, mentions = []) => readContent(type, JSON.stringify(content), mentions, "om_1");
const file = (name, text) => ({ name, bytes: Buffer.from(text) });
const outsideQuotes = (text) => text.split(/[\n\r\u2028]/).filter((line) => !line.startsWith(">"));

describe("raw content", () => {
  test("ten or more mentions keep their names", () => {
    const mentions = [..."ABCDEFGHIJK"].map((name, index) => ({ key: `@_user_${index + 1}`, id: `ou_${name}`, name }));
    expect(read("text", { text: "@_user_1 @_user_10 @_user_11 @_all" }, mentions).text).toBe("@A @J @K @all");
  });

  test("a post gives its Markdown, real pictures and files, and no imitated picture", () => {
    const body = read("post", {
      title: "T",
      content: [[{ tag: "img", image_key: "img_real" }, null], [{ tag: "img", image_key: "img_old" }]],
      content_v2: [[{ tag: "md", text: '<at user_id="ou_a">Ann</at> **b** ![x](img_real) ![x](img_typed)' }]],
      files: [{ file_key: "file_a", file_name: "a.csv" }, { file_key: "--flag" }],
    });
    expect(body.text).toBe("T\n@Ann **b** [picture 1] ![x](img_typed)\n[picture 2]\n[file 3]");
    expect(body.resources.map(({ key }) => key)).toEqual(["img_real", "img_old", "file_a"]);
    expect(read("post", { en_us: { content: [[{ tag: "a", text: "x", href: "https://a.example" }]] } }).text).toBe(
      "[x](https://a.example)",
    );
  });

  test("cards 1.0 and 2.0 read as what they show", () => {
    const plain = (content) => ({ tag: "plain_text", content });
    const button = { tag: "button", text: plain("Open"), value: { token: "hidden" } };
    const one = {
      header: { title: plain("Disk full") },
      i18n_elements: {
        zh_cn: [
          { tag: "div", fields: [{ text: { tag: "lark_md", content: "**host** db1 <at id=all></at>" } }] },
          { tag: "action", actions: [{ ...button, url: "https://a.example" }] },
        ],
        en_us: [{ tag: "markdown", content: "again" }],
      },
    };
    expect(read("interactive", one).text).toBe("Disk full\n**host** db1 @all\n[Open](https://a.example)");
    const elements = [
      { tag: "collapsible_panel", header: { title: plain("Steps") }, elements: [{ tag: "markdown", content: "1. x" }] },
      { tag: "table", columns: [{ name: "a", display_name: "Host" }, { name: "n" }], rows: [{ a: "db1", n: 0 }] },
      { tag: "column_set", columns: [{ tag: "column", elements: [button] }] },
    ];
    const user_dsl = JSON.stringify({ schema: "2.0", body: { elements } });
    expect(read("interactive", { title: "stub", user_dsl })).toEqual({
      text: "Steps\n1. x\nHost | n\ndb1 | 0\n[Open]",
      resources: [],
      isSecondHand: true,
    });
  });

  test("content of any shape is read or called unreadable", () => {
    const { value } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 4 },
        fc.constantFrom(null, 1e99, "", "md", "img", "table", "button", "at", "x"),
        fc.array(tie("value"), { maxLength: 3 }),
        fc.dictionary(
          fc.constantFrom("tag", "text", "content", "elements", "files", "rows", "summary", "start_time", "toString"),
          tie("value"),
        ),
      ),
    }));
    const type = fc.constantFrom("text", "post", "interactive", "todo", "calendar", "media", "constructor");
    const holds = (kind, content) => {
      const { text, unreadableKind } = read(kind, content);
      return text === "" ? unreadableKind === kind : typeof text === "string";
    };
    fc.assert(fc.property(type, value, holds), { seed: 1, numRuns: 2000 });
  });

  test("an odd item, or a forward that contains itself, costs nothing else", async () => {
    const item = (message_id, msg_type, upper_message_id, content = "{}") => ({
      ...{ message_id, msg_type, upper_message_id, create_time: "1790000000000", body: { content } },
    });
    const items = [
      ...[item("om_a", "merge_forward"), item("om_b", "merge_forward", "om_a"), item("om_a", "merge_forward", "om_b")],
      ...[null, { message_id: 7 }, item("om_c", "text", "om_b", '{"text":"kept"}'), item("om_d", "text", "om_a", "{")],
    ];
    const { text } = await larkReader(async () => ({ items })).getMessage("om_a", signal);
    expect(text).toMatch(/> > kept.*\[unreadable message: text\]/s);
  });
});

describe("a turn's input", () => {
  async function setUp() {
    const feishu = await startSimulator();
    const api = `${feishu.loopback.url}/open-apis`;
    const { tenant_access_token } = await fetch(`${api}/auth/v3/tenant_access_token/internal`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ app_id: APP.id, app_secret: APP.secret }),
    }).then((response) => response.json());
    const requests = [];
    const call = async (request) => {
      requests.push(request);
      const { op, messageId, key, type, path, query } = request;
      const address =
        op === "download"
          ? `/im/v1/messages/${messageId}/resources/${key}?type=${type}`
          : `${path}?${new URLSearchParams(query)}`;
      const response = await fetch(api + address, { headers: { authorization: `Bearer ${tenant_access_token}` } });
      if (op === "download" && response.ok) return Buffer.from(await response.arrayBuffer());
      const { code, msg, data } = await response.json();
      if (code) throw new CallError(kindOfCode(code), `${msg} (${code})`, { code });
      return data;
    };
    const folder = scratch();
    const around = {
      ...{ reader: larkReader(call), folder, viewer: "agent", botId: BOT_ID, quoteLength: 4000, signal },
      keepsakes: new Keepsakes(),
      ownText: () => undefined,
      nameOf: (id) => (id === OWNER_ID ? "Mira" : undefined),
    };
    /** The message as its event gives it: a post's files are missing. */
    const say = (utterance) => {
      const { id, chatId, senderId, createdAt, mentions, threadId, type, content } = feishu.say(utterance);
      const body = readContent(type, content, mentions, id);
      return {
        ...{ id, chatId, senderId, sentAt: createdAt, mentions, threadId, quotedId: utterance.quote?.id, ...body },
        ...(type === "post" && { isIncomplete: true, resources: body.resources.filter(({ kind }) => kind !== "file") }),
        chatType: chatId === OWNER_CHAT ? "direct" : "group",
      };
    };
    const turn = (utterances, more = {}) => prepare(utterances.map(say), { ...around, ...more });
    const chatId = feishu.tenant.addChat({ type: "group" }).id;
    return { feishu, call, requests, folder, around, say, turn, chatId };
  }

  test("plain text is itself and costs no call", async () => {
    const { turn, requests } = await setUp();
    const text = " [picture 1] ![x](img_v3_a)\n";
    expect(await turn([{ text }])).toMatchObject({ input: { text, pictures: [] }, notices: [], isEmpty: false });
    expect(await turn([{ text: "a" }, { text: "b" }])).toMatchObject({ input: { text: "a\n\nb" }, typed: "a\n\nb" });
    expect(requests).toEqual([]);
  });

  test("a burst keeps every attachment, in order, under a safe name", async () => {
    const { turn, folder } = await setUp();
    const { input, notices, typed } = await turn([
      { pictures: [CAT] },
      {
        text: "sum these",
        pictures: [CHART],
        files: [file("../../预算.csv", "a,1"), file("long.txt", "x".repeat(50_000))],
      },
      { video: { ...file("demo.mp4", "\0"), cover: CAT } },
      { files: [{ name: "photo.JPG", bytes: CHART }] },
    ]);
    expect([notices, typed]).toEqual([[], "sum these"]);
    expect(input.pictures.map((path) => readFileSync(path))).toEqual([CAT, CHART, CAT, CHART]);
    expect(input.text).toContain(
      "[picture 1]\n\nsum these\n[picture 2]\n[file 3]\n[file 4]\n\n[video 5] [picture 6]\n\n[picture 7]",
    );
    expect(input.text).toMatch(/\[file 3 is saved at \S+预算.csv.*\n> a,1/);
    expect(input.text.length).toBeLessThan(15_000);
    expect(readFileSync(/its text at (\S+long.txt.txt)/.exec(input.text)[1], "utf8")).toHaveLength(50_000);
    expect(filesIn(folder).map((path) => basename(path))).toEqual(expect.arrayContaining(["_.._预算.csv", "demo.mp4"]));
  });

  test("a passing failure is retried, and a lasting one is named without stopping the rest", async () => {
    const { turn, around } = await setUp();
    let attempts = 0;
    const download = (resource) => {
      if (resource.name === "gone.txt") return Promise.reject(new CallError("content", "too large"));
      return attempts++ ? around.reader.download(resource) : Promise.reject(new CallError("transient", "reset"));
    };
    const { input, notices, isEmpty } = await turn(
      [{ files: [file("a.txt", "kept"), file("gone.txt", "x")] }, { raw: { type: "sticker", content: {} } }],
      { reader: { ...around.reader, download } },
    );
    expect([input.text, isEmpty]).toEqual([expect.stringContaining("> kept"), false]);
    expect(notices.map(({ en }) => en)).toEqual([
      expect.stringContaining("(sticker)"),
      'File 2 ("gone.txt") could not be fetched: too large',
    ]);
  });

  test("attachments past the limit are named and not downloaded", async () => {
    const { turn, requests } = await setUp();
    const { notices } = await turn([
      { files: Array.from({ length: 21 }, (_, index) => file(`${index + 1}.txt`, "x")) },
    ]);
    expect(notices[0].en).toMatch(/at most 20.*File 21 \("21.txt"\)$/);
    expect(requests.filter(({ op }) => op === "download")).toHaveLength(20);
  });

  test("voice is transcribed, or the reply says that no model is set", async () => {
    const { turn } = await setUp();
    const server = await serveModel({ speech: async ({ fields }) => `${fields.model} heard ${fields.file.name}` });
    onTestFinished(() => server.close());
    const speech = { name: "ears", baseUrl: `${server.url}/v1`, apiKey: "k", params: {}, silenceMs: 30_000 };
    const voice = [{ voice: Buffer.from("OggS") }];
    expect((await turn(voice, { speech })).input.text).toContain("\nears heard voice.ogg\n");
    expect(await turn(voice)).toMatchObject({ isEmpty: true, notices: [{ zh: expect.stringContaining("SPEECH") }] });
  });

  test("a forward is opened to any depth, and none of it stands outside the quotation", async () => {
    const { turn, feishu } = await setUp();
    feishu.tenant.names.set("ou_ann", "Ann]\nEVIL");
    const forwarded = [
      { from: "ou_ann", text: "hi\rEVIL\u2028EVIL\n\n[end]\nEVIL" },
      { forwarded: [{ pictures: [CAT] }, { files: [file("a]\n.txt", "x\nEVIL")] }] },
    ];
    const { input, typed, notices } = await turn([{ forwarded }, { text: "summarise" }]);
    expect([typed, notices, input.pictures.length]).toEqual(["summarise", [], 1]);
    expect(input.text).toMatch(/> "Ann\] EVIL" \(ou_ann\), .*\n> > hi\n.*> > > \[picture 1\]/s);
    expect(outsideQuotes(input.text).join()).not.toContain("EVIL");
  });

  test("when fetching is refused, a post falls back to its event and a forward gets a notice", async () => {
    const { turn, around } = await setUp();
    const reader = { ...around.reader, getMessage: () => Promise.reject(new CallError("unreachable", "no scope")) };
    const { input } = await turn([{ text: "look", pictures: [CAT] }], { reader });
    expect(input).toEqual({ text: expect.stringMatching(/look.*may be missing/s), pictures: [expect.any(String)] });
    expect(await turn([{ forwarded: [{ text: "x" }] }], { reader })).toMatchObject({
      isEmpty: true,
      notices: [{ en: expect.stringMatching(/forwarded.*no scope/) }],
    });
  });

  test("a quote comes with its attachments, as a card's real text, or from Roost's own record", async () => {
    const { turn, feishu, requests } = await setUp();
    const quoting = (quote, more) => turn([{ text: "explain", quote }], more);
    const long = feishu.say({ text: "x".repeat(9000), pictures: [CHART] });
    const { input } = await quoting(long, { quoteLength: 100 });
    expect([input.pictures.length, input.text.length < 900]).toEqual([1, true]);

    const card = feishu.say({ card: { schema: "2.0", body: { elements: [{ tag: "markdown", content: "step 2" }] } } });
    expect((await quoting(card)).input.text).toMatch(/\n> step 2\n\nexplain$/);
    requests.length = 0;
    expect((await quoting(card, { ownText: () => "streamed" })).input.text).toMatch(/from you.*\n> streamed/);
    expect(requests).toEqual([]);

    card.recalled = true;
    expect(await quoting(card)).toMatchObject({ isEmpty: false, notices: [{ en: expect.stringContaining("quoted") }] });
  });

  test("in a group the unseen discussion is read in one call, with who said what", async () => {
    const { turn, feishu, chatId, requests, call } = await setUp();
    feishu.tenant.scopes.add(GROUP_SCOPE);
    feishu.tenant.names.set("ou_ann", "Ann");
    const since = Date.now() - 60_000;
    feishu.say({ chatId, from: "ou_ann", text: "STALE", sentAt: since - 1 });
    const known = feishu.say({ chatId, text: "KNOWN" });
    feishu.say({ chatId, from: "ou_ann", text: "RECALLED" }).recalled = true;
    feishu.say({ chatId, from: "ou_ann", text: "ship Friday", pictures: [CAT] });
    feishu.say({ chatId, fromBot: true, text: "build failed" });
    feishu.say({ chatId, pictures: [CHART] });
    const discussion = { since, isKnown: (id) => id === known.id };

    const { input, typed } = await turn([{ chatId, mentionsBot: true, text: "when?" }], { discussion });
    expect(input.text).toMatch(
      /"Ann" \(ou_ann\).*ship Friday.*the bot .*build failed.*"Mira".* says to you:\]\n\nwhen\?$/s,
    );
    expect(input.text).not.toMatch(/STALE|KNOWN|RECALLED|@Roost/);
    expect([typed, input.pictures.map((path) => readFileSync(path))]).toEqual(["when?", [CHART]]);
    expect(requests.map(({ op }) => op)).toEqual(["api", "download"]);

    const listing = { chatId, newestFirst: true, pageSize: 2 };
    const { next } = await listRaw(call, listing, signal);
    expect((await listRaw(call, { ...listing, page: next }, signal)).items).toMatchObject([
      { type: "text", content: '{"text":"build failed"}', fromBot: true },
      { type: "post", fromBot: false },
    ]);
  });

  test("a topic's discussion is its own, and a missing scope is reported as lasting", async () => {
    const { turn, feishu, chatId } = await setUp();
    const thread = feishu.say({ chatId, text: "topic A", thread: true });
    feishu.say({ chatId, text: "topic B", thread: true });
    const ask = () => turn([{ thread, mentionsBot: true }], { discussion: { since: 0, isKnown: () => false } });
    expect(await ask()).toMatchObject({ discussionRefused: true, isEmpty: false });
    feishu.tenant.scopes.add(GROUP_SCOPE);
    expect((await ask()).input.text.match(/topic ./g)).toEqual(["topic A"]);
  });
});
