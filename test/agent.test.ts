// The built-in agent against a scripted provider, on real SQLite.
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { builtinAgent } from "../src/agents/builtin/agent.ts";
import { foldRun } from "../src/core/run.ts";
import { ThinkTags } from "../src/models/think-tags.ts";
import { messagePictures } from "../src/simulator/model/server.ts";
import { openStore } from "../src/store/store.ts";
import { CAT, put, scratch } from "./support/files.ts";
import { call, question, startModel, steps } from "./support/model.ts";

const REFUSED = { status: 400, message: "refused" };
const size = (request) => Buffer.byteLength(JSON.stringify(request.messages));

async function setUp(options = {}) {
  const folder = scratch();
  const model = await startModel();
  const called = [];
  const tools = {
    specs: [
      ["look", "read"],
      ["change", "write"],
    ].map(([name, risk]) => ({ name, risk, description: name, schema: z.object({}) })),
    run: async () => "result",
    call: async (name, args) => called.push([name, args]) && { ok: true, output: await tools.run(name, args) },
  };
  let turnId = 0;
  /** Each turn opens the database anew, as after a restart. */
  async function turn(prompt, more = {}) {
    const { db, history } = openStore(join(folder, "db"));
    const endpoint = model.endpoint(options.endpoint);
    const agent = builtinAgent({
      contextTokens: 64_000,
      maxSteps: 8,
      seesPictures: true,
      ...options,
      endpoint,
      history,
    });
    const events = [];
    const request = {
      conversation: "c",
      turnId: ++turnId,
      prompt,
      pictures: [],
      workspace: "/w",
      tools,
      signal: new AbortController().signal,
    };
    await agent.run({ ...request, ...more }, (event) => events.push(event));
    db.close();
    expect(events.findIndex(({ type }) => type === "end")).toBe(events.length - 1);
    return events.reduce(foldRun, { text: "", notices: [] });
  }
  return { folder, model, tools, called, turn };
}

describe("the loop", () => {
  test("sends only what is configured, to the base URL as given", async () => {
    const { model, turn } = await setUp({ endpoint: { params: { top_p: 0.9 } } });
    model.url = model.url.replace("/v1", "/v4");
    expect(await turn("hi")).toMatchObject({ text: "echo: hi", end: { outcome: "completed" } });
    expect(Object.keys(model.requests[0]).sort()).toEqual(["messages", "model", "stream", "tools", "top_p"]);
  });

  test("keeps what the model says before a tool call", async () => {
    const { model, turn } = await setUp();
    model.chat = steps({ text: "First part.", calls: [["look", {}]] }, "Second part.");
    expect((await turn("go")).text).toBe("First part.\n\nSecond part.");
  });

  test("runs reads together, and writes in their place", async () => {
    const { model, tools, turn } = await setUp();
    const log = [];
    tools.run = async (_, { n }) => {
      log.push(`+${n}`);
      await new Promise(setImmediate);
      return `${log.push(`-${n}`) && n}`;
    };
    model.chat = steps({ calls: ["look", "look", "change", "look"].map((name, n) => [name, { n }]) }, (all) =>
      all.join(),
    );
    expect((await turn("go")).text).toBe("0,1,2,3");
    expect(log).toEqual(["+0", "+1", "-0", "-1", "+2", "-2", "+3", "-3"]);
  });

  test("stops at the step limit and can go on", async () => {
    const { model, called, turn } = await setUp({ maxSteps: 3 });
    model.chat = (request) => (question(request) === "loop" ? call("look", {}) : "going on");
    expect((await turn("loop")).notices).toEqual([{ about: "step-limit", steps: 3 }]);
    expect(called).toHaveLength(3);
    expect(await turn("continue")).toMatchObject({ text: "going on", notices: [] });
  });
});

describe("history", () => {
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

  test.each([400, 500])(
    "history that the provider keeps refusing with %i is set aside, and the user told",
    async (status) => {
      const { model, turn } = await setUp();
      model.chat = () => "taboo";
      await turn("first");
      model.chat = (request) => (JSON.stringify(request).includes("taboo") ? { status, message: "no" } : "fine");
      expect(await turn("second")).toMatchObject({ text: "fine", notices: [{ about: "history-set-aside" }] });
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
});

describe("provider quirks", () => {
  const lacksReasoning = ({ messages }) =>
    messages.some((message) => message.role === "assistant" && !message.reasoning_content);

  test("reasoning goes back across restarts, and older history that lacks it is filled in", async () => {
    const { model, turn } = await setUp();
    await turn("to an earlier model");
    model.chat = (request) =>
      lacksReasoning(request) ? REFUSED : steps({ reasoning: "plan", calls: [["look", {}]] }, "done")(request);
    expect(await turn("think")).toMatchObject({ text: "done", notices: [] });
    const before = model.requests.length;
    expect(await turn("again")).toMatchObject({ text: "done", notices: [] });
    expect(model.requests.slice(before)).toHaveLength(2);
    expect(model.requests.at(-1).messages.filter((message) => message.reasoning_content === "plan")).toHaveLength(2);
  });

  test("a provider that refuses reasoning gets the history without it", async () => {
    const { model, turn } = await setUp();
    model.chat = () => ({ deltas: [{ reasoning_content: "plan" }, { content: "one" }] });
    await turn("first");
    model.chat = (request) =>
      JSON.stringify(request).includes("reasoning_content") ? REFUSED : `${request.messages.length}`;
    expect(await turn("second")).toMatchObject({ text: "4", notices: [] });
  });

  const fragment = (index, id, name, args) => ({ index, id, function: { name, arguments: args } });
  test.each([
    [
      "empty later ids and names",
      [
        fragment(0, "a", "look", '{"n"'),
        fragment(0, "", "", ":1}"),
        fragment(1, "b", "look", ""),
        fragment(1, "", "", '{"n":2}'),
      ],
    ],
    [
      "no index",
      [
        fragment(undefined, "a", "look", '{"n"'),
        fragment(undefined, "", null, ":1}"),
        fragment(undefined, "b", "look", '{"n":2}'),
      ],
    ],
    [
      "interleaved by id",
      [
        fragment(null, "a", "look", '{"n"'),
        fragment(null, "b", "look", '{"n"'),
        fragment(null, "a", "", ":1}"),
        fragment(null, "b", "", ":2}"),
      ],
    ],
    [
      "a first index of 1 and a nameless extra",
      [fragment(1, "a", "look", '{"n":1}'), fragment(2, "b", "look", '{"n":2}'), fragment(3, "", "", "")],
    ],
    ["one index for all", [fragment(0, "a", "look", '{"n":1}'), fragment(0, "b", "look", '{"n":2}')]],
    [
      "the name repeated",
      [fragment(0, "a", "look", '{"n"'), fragment(0, "a", "look", ":1}"), fragment(1, "b", "look", '{"n":2}')],
    ],
    ["no ids, and objects as arguments", [fragment(0, null, "look", { n: 1 }), fragment(0, null, "look", { n: 2 })]],
    ["one id twice", [fragment(0, "a", "look", '{"n":1}'), fragment(1, "a", "look", '{"n":2}')]],
  ])("tool calls streamed with %s", async (_, fragments) => {
    const { model, called, turn } = await setUp();
    model.chat = steps({ deltas: fragments.map((one) => ({ content: null, tool_calls: [one] })) }, "done");
    expect((await turn("go")).text).toBe("done");
    expect(called).toEqual([
      ["look", { n: 1 }],
      ["look", { n: 2 }],
    ]);
  });

  test("malformed arguments and names come back as errors, and do not poison the history", async () => {
    const { model, called, turn } = await setUp();
    model.chat = steps({ deltas: [{ tool_calls: [fragment(0, "a", "look here!", '{"n": ')] }] }, ([result]) => result);
    expect((await turn("go")).text).toContain("not a valid JSON object");
    expect(called).toEqual([]);
    expect(model.requests).toHaveLength(2);
  });

  test.each([
    ["<think>plan</think>\n\nHello", "Hello"],
    ["plan, with no opener</think>Hello", "Hello"],
    ["Hel<think>a `b</think>lo", "Hello"],
    ["<think>never closed", ""],
    ["Use `</think>` or\n```\n<think>\n```\n1 < 2 <thi", "Use `</think>` or\n```\n<think>\n```\n1 < 2 <thi"],
    ["The tag <think> opens it.", "The tag <think> opens it."],
  ])("%j shows as %j however it is chunked", (content, expected) => {
    const property = fc.property(fc.array(fc.nat(content.length)), (cuts) => {
      const events = [];
      const tags = new ThinkTags((event) => events.push(event));
      const bounds = [0, ...cuts.sort((a, b) => a - b), content.length];
      for (let n = 1; n < bounds.length; n++) tags.push(content.slice(bounds[n - 1], bounds[n]));
      tags.finish();
      expect([tags.text, events.reduce(foldRun, { text: "", notices: [] }).text]).toEqual([expected, expected]);
    });
    fc.assert(property, { seed: 1 });
  });

  test("a model that refuses pictures answers without them, and is not sent them again", async () => {
    const { folder, model, turn } = await setUp();
    model.chat = (request) => (request.messages.flatMap(messagePictures).length > 0 ? REFUSED : "fine");
    const pictures = [put(join(folder, "cat.png"), CAT)];
    expect(await turn("look", { pictures })).toMatchObject({ text: "fine", notices: [{ about: "pictures-refused" }] });
    expect(await turn("plain")).toMatchObject({ text: "fine", notices: [] });
    expect(model.requests).toHaveLength(3);
  });

  test("a model that sees keeps the latest pictures for follow-up questions", async () => {
    const { folder, model, turn } = await setUp();
    await turn("old", { pictures: [put(join(folder, "old.png"), "old")] });
    await turn("new", { pictures: [put(join(folder, "new.png"), CAT)] });
    await turn("and its colour?");
    expect(model.requests.at(-1).messages.flatMap(messagePictures)).toEqual([CAT]);
  });

  test("a model that refuses tools still answers, with its history", async () => {
    const { model, turn } = await setUp();
    model.chat = (request) => (request.tools ? REFUSED : `${request.messages.length}`);
    await turn("first");
    expect(await turn("second")).toMatchObject({ text: "4", notices: [{ about: "tools-refused" }] });
  });

  test.each([
    ["a broken stream", { deltas: [{ content: "Hal" }], ending: "reset" }],
    ["an empty reply", ""],
    ["a 429", { status: 429, message: "slow down" }],
  ])("%s is tried again", async (_, bad) => {
    const { model, turn } = await setUp();
    model.chat = () => (model.requests.length === 1 ? bad : "Hello");
    expect(await turn("hi")).toMatchObject({ text: "Hello", end: { outcome: "completed" } });
  });

  test.each([
    [{ deltas: [{ content: "Hal" }], ending: "silence" }, /sent nothing for 1 s/],
    ["", /empty answer/],
    [{ deltas: [{ content: 5 }] }, /not a Chat Completions stream/],
    [{ status: 404, message: "unknown model" }, /has no model "chat"/],
  ])("%j fails the turn with its reason, and the next one works", async (bad, reason) => {
    const { model, turn } = await setUp({ endpoint: { silenceMs: bad.ending ? 1000 : 30_000 } });
    model.chat = () => bad;
    expect((await turn("hi")).end).toMatchObject({ outcome: "failed", reason: expect.stringMatching(reason) });
    model.chat = () => "fine";
    expect(await turn("again")).toMatchObject({ text: "fine", notices: [] });
  });

  test("an answer that hit the output limit says so", async () => {
    const { model, turn } = await setUp();
    model.chat = () => ({ deltas: [{ content: "Once upon" }], ending: "length" });
    expect(await turn("story")).toMatchObject({ text: "Once upon", notices: [{ about: "cut-short" }] });
  });
});
