import fc from "fast-check";
import { expect, test } from "vitest";
import { withoutSecrets } from "../src/tools/memory-secrets.ts";
import { AS_MEMBER, IN_GROUP, KEY, openHome } from "./support/outfit.ts";

const MINE = { person: "ou_owner", place: "" };
const ALLOWED_IN_GROUP = { ...IN_GROUP, answer: "allowed" };

test("search finds Chinese words of any length, also inside a sentence or beside Latin letters", () => {
  const { memory } = openHome();
  const texts = [
    "我们用飞书开会",
    "飞机起飞，书还没看",
    "Q3预算是ＡＢＣ项目的",
    "The meetings moved to Café Noir",
    "猫",
  ];
  for (const text of texts) memory.add(MINE, "said", text);
  const found = (query) => memory.search(MINE, query, 10).map(({ text }) => texts.indexOf(text));
  const queries = {
    飞书: [0],
    飞: [1, 0],
    猫: [4],
    "abc 预算": [2],
    q3预算: [2],
    "meeting cafe": [3],
    上次说的预算是多少: [2],
    火车: [],
  };
  for (const [query, expected] of Object.entries(queries)) expect(found(query), query).toEqual(expected);
  const syntax = fc.constantFrom('"', "*", "NEAR(", " OR ", "words:", "\0", "^", "-", "飞", "\ud800", "＂");
  fc.assert(
    fc.property(fc.string({ unit: syntax }), (query) => Array.isArray(found(query))),
    { seed: 1 },
  );
});

test("memory never crosses from a direct chat to a group, between groups, or to another person", async () => {
  const { turn, use, once } = openHome();
  await turn({ typed: "my salary is private", reply: "salary noted" });
  const [id] = /\d+/.exec(await use("memory_remember", { fact: "Their salary is high" }));
  await use("memory_remember", { fact: "Salary day is Friday" }, ALLOWED_IN_GROUP);

  const admin = { starter: { id: "ou_admin", role: "admin" } };
  const otherGroup = { chat: { id: "oc_other", type: "group" }, answer: "allowed" };
  for (const who of [AS_MEMBER, admin, { ...AS_MEMBER, ...IN_GROUP }, otherGroup]) {
    const { prompt, result } = await once("memory_recall", { query: "salary" }, who);
    expect(prompt + result).not.toMatch(/salary/i);
    expect(await use("memory_forget", { ids: [id] }, who)).toContain("nothing here");
  }
  const inGroup = await once("memory_recall", { query: "salary" }, ALLOWED_IN_GROUP);
  expect((inGroup.prompt + inGroup.result).match(/.*salary.*/gi)).toEqual(["> Salary day is Friday"]);
  expect(await use("memory_recall", {}, IN_GROUP)).toContain("it was denied");
  expect(await use("memory_remember", { fact: "x" }, IN_GROUP)).toContain("it was denied");

  const direct = await once("memory_recall", { query: "salary" });
  expect(direct.asked).toEqual([]);
  expect(direct.result.match(/^> /gm)).toHaveLength(4);
  expect(direct.prompt.match(/.*salary.*/gi)).toEqual([`- #${id} Their salary is high`]);
});

test("what is forgotten is gone, with the request to forget it, and old messages go while facts stay", async () => {
  const { turn, use, memory } = openHome();
  const [id] = /\d+/.exec(await use("memory_remember", { fact: "喜欢咖啡" }));
  expect(await use("memory_remember", { fact: "喜欢咖啡" })).toContain(`#${id}.`);
  await turn({ typed: "忘掉咖啡" }, (call) => call("memory_forget", { ids: [id] }));
  expect(await use("memory_recall", { query: "咖啡" })).toBe("Nothing was found.");

  memory.add(MINE, "fact", "tea");
  memory.addExchange(MINE, { said: "tea?", answered: "tea!" }, Date.now() + 1000);
  expect(memory.search(MINE, "tea", 10).map(({ kind }) => kind)).toEqual(["fact"]);
});

test("secrets are not stored", async () => {
  const { turn, use } = openHome();
  const secrets = [
    ["the key ", KEY],
    ["use ", `sk-${"a1".repeat(12)}`],
    ["", `ghp_${"Zx9".repeat(12)}`],
    ["My password is ", "hunter2"],
    ["the password for my bank is ", "correcthorse"],
    ["我的密码是", "Abc!2345"],
    ["wifi密码", "88886666"],
    ["DB_PASSWORD=", "swordfish"],
    ['{"api_key": ', '"two words"'],
    ["postgres://me:", "s3cret", "@db/x"],
    ["", "-----BEGIN RSA PRIVATE KEY-----\nMIIE\n-----END RSA PRIVATE KEY-----"],
  ];
  for (const [before, secret, after = ""] of secrets) {
    const text = `${before}${secret}${after} zebra`;
    expect(await use("memory_remember", { fact: text }), text).toContain("secrets are not stored");
    await turn({ typed: text, reply: text });
    expect((await use("memory_recall", { query: "zebra" })).split("\n")[1]).toBe(`> ${before}[secret]${after} zebra`);
  }
  const harmless = [
    "My password is in the safe",
    "密码在保险箱里",
    "doc token: doxcnAbCd1234",
    "The secretary is Ann",
    "Limit: 4000 tokens",
    "task-list-for-2026-planning",
  ];
  for (const text of harmless) expect(withoutSecrets(text, String)).toBe(text);
});
