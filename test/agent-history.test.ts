// What the built-in agent keeps, summarises and sets aside.
import { expect, test } from "vitest";
import { REFUSED, said, saying, setUp, size } from "./support/builtin.ts";
import { call, question, steps } from "./support/model.ts";

test("a week of chat stays inside the window, and early facts reach the summary", async () => {
  const { model, tools, turn } = await setUp({ contextTokens: 8000 });
  tools.run = async () => "数据".repeat(30_000);
  model.chat = (request) => {
    if (!request.tools) return `notes ${/locker \d+/.exec(question(request))}`;
    return question(request).includes("fetch")
      ? steps(call("look", {}), call("look", {}), "ok")(request)
      : "word ".repeat(200);
  };
  await turn("remember locker 42");
  for (let n = 0; n < 30; n++) expect((await turn(n % 7 ? `chat ${n}` : "fetch")).end.outcome).toBe("completed");
  expect(Math.max(...model.requests.map(size))).toBeLessThan(8000 * 3);
  expect(model.requests.at(-1).messages[0].content).toContain("notes locker 42");
});

test("a turn that starts again is kept once, and only in its own session", async () => {
  const { model, tools, turn } = await setUp();
  const stop = new AbortController();
  tools.run = async () => stop.abort() ?? "result";
  model.chat = (request) => (question(request) === "one" ? call("look", {}) : "fine");
  expect((await turn("one", { turnId: 50, signal: stop.signal })).end.outcome).toBe("stopped");
  await turn("one and two", { turnId: 50 });
  await turn("elsewhere", { session: "other" });
  await turn("next");
  expect(model.requests.slice(1).map(said)).toEqual([
    ["user: one and two"],
    ["user: elsewhere"],
    ["user: one and two", "assistant: fine", "user: next"],
  ]);
});

test("compacting on request covers the whole session, or changes nothing", async () => {
  const { model, history, agent, place, turn } = await setUp();
  expect(await agent.compact(place)).toBe(false);
  await turn("locker 42");
  await turn("desk 7");
  model.chat = () => ({ status: 429, message: "slow down" });
  await expect(agent.compact(place)).rejects.toThrow("slow down");
  model.chat = (request) =>
    question(request)
      .match(/(?<=User: ).*/g)
      .join();
  expect(await agent.compact(place)).toBe(true);
  expect(history.load("s")).toEqual({ summary: "locker 42,desk 7", turns: [] });
});

test.each([
  [429, { summary: "", turns: { length: 3 } }],
  [403, { summary: saying("User: first"), turns: { length: 1 } }],
])("a summary that fails with %i gives way to an excerpt only if it was refused", async (status, expected) => {
  const { model, history, turn } = await setUp({ contextTokens: 4000 });
  model.chat = (request) => (question(request).includes("User: ") ? { status, message: "no" } : "x".repeat(2500));
  for (const text of ["first", "second", "third"]) expect((await turn(text)).end.outcome).toBe("completed");
  const { summary, turns } = history.load("s");
  expect({ summary, turns: { length: turns.length } }).toEqual(expected);
});

test("a call that never got its result is repaired", async () => {
  const { model, tools, turn } = await setUp();
  model.chat = (request) => (question(request) === "first" ? call("change", {}) : "fine");
  tools.call = () => Promise.reject(new Error("killed"));
  await turn("first");
  expect(await turn("second")).toMatchObject({ text: "fine", notices: [] });
  expect(model.requests[1].messages.map(({ role }) => role).join()).toBe("system,user,assistant,tool,assistant,user");
});

test("a window smaller than the setting is met by summarising", async () => {
  const { model, turn } = await setUp();
  model.chat = (request) => (!request.tools ? "the notes" : size(request) > 9000 ? REFUSED : "x".repeat(3000));
  for (let n = 0; n < 5; n++)
    expect(await turn(`chat ${n}`)).toMatchObject({ end: { outcome: "completed" }, notices: [] });
  expect(model.requests.at(-1).messages[0].content).toContain("the notes");
});

test.each([400, 403, 451, 500])(
  "history that the provider keeps refusing with %i is set aside, and the user told",
  async (status) => {
    const { model, turn } = await setUp();
    model.chat = () => "taboo";
    await turn("first");
    model.chat = (request) => (JSON.stringify(request).includes("taboo") ? { status, message: "no" } : "fine");
    expect(await turn("second")).toMatchObject({ text: "fine", notices: [saying("set it aside")] });
    expect(await turn("third")).toMatchObject({ text: "fine", notices: [] });
  },
);

test.each([
  ["a refused question", "taboo", (request) => (JSON.stringify(request).includes("taboo") ? REFUSED : "fine")],
  [
    "a refused tool result",
    "fetch",
    (request) =>
      JSON.stringify(request).includes("taboo") ? REFUSED : question(request) === "fetch" ? call("look", {}) : "fine",
  ],
  [
    "an outage",
    "down",
    (request) => (["down", "Say OK."].includes(question(request)) ? { status: 500, message: "down" } : "fine"),
  ],
])("%s fails its own turn and costs no history", async (_, prompt, script) => {
  const { model, tools, turn } = await setUp();
  tools.run = async () => "taboo";
  model.chat = script;
  await turn("keep this");
  expect((await turn(prompt)).end.outcome).toBe("failed");
  expect(await turn("next")).toMatchObject({ text: "fine", notices: [] });
  expect(model.requests.at(-1).messages[1]).toEqual({ role: "user", content: "keep this" });
});
