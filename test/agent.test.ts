// The built-in agent against a scripted provider, on real SQLite.
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { builtinAgent } from "../src/agents/builtin/agent.ts";
import { EMPTY_RUN, foldRun } from "../src/core/run.ts";
import { ThinkTags } from "../src/models/think-tags.ts";
import { sendJson, serveOnLoopback } from "../src/simulator/loopback.ts";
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
    ].map(([name, risk]) => ({ name, risk, description: name, schema: z.object({ path: z.string() }) })),
    run: async () => "result",
    call: async (name, args) => called.push([name, args]) && { ok: true, output: await tools.run(name, args) },
  };
  const { db, history } = openStore(join(folder, "db"));
  onTestFinished(() => db.close());
  const endpoint = model.endpoint(options.endpoint);
  const settings = { contextTokens: 64_000, maxSteps: 8, seesPictures: true, ...options, endpoint, history };
  let agent = builtinAgent(settings);
  const place = { session: "s", workspace: "/w", access: "workspace", signal: new AbortController().signal };
  const added = [];
  const steering = { take: async () => (added.length > 0 ? { text: added.shift(), pictures: [] } : undefined) };
  let turnId = 0;
  /** Each turn has a new agent, as after a restart, unless `staysUp` is set. */
  async function turn(text, { pictures = [], ...more } = {}) {
    if (!options.staysUp) agent = builtinAgent(settings);
    const events = [];
    const request = { ...place, turnId: ++turnId, input: { text, pictures }, steering, tools, ...more };
    await agent.run(request, (event) => events.push(event));
    expect(events.findIndex(({ type }) => type === "end")).toBe(events.length - 1);
    const view = events.reduce(foldRun, EMPTY_RUN);
    for (const words of [...view.notices, view.end.reason].filter(Boolean)) {
      if (words.en !== "killed") expect(words.zh).toMatch(/\p{Script=Han}/u);
    }
    return { ...view, notices: view.notices.map(({ en }) => en), reason: view.end.reason?.en };
  }
  return { folder, model, tools, called, added, history, agent, place, turn };
}

/** For replies that no well-behaved provider sends. */
async function setUpRaw(handler, endpoint = {}) {
  const { url, close } = await serveOnLoopback(handler);
  onTestFinished(close);
  return setUp({ endpoint: { baseUrl: url, ...endpoint } });
}

const saying = (text) => expect.stringContaining(text);
const said = ({ messages }) => messages.slice(1).map(({ role, content }) => `${role}: ${content}`);
const hasPictures = (request) => request.messages.flatMap(messagePictures).length > 0;
const chunk = (content) => `data: ${JSON.stringify({ choices: [{ delta: { content } }] })}\n\n`;

describe("the loop", () => {
  test("sends only what is configured", async () => {
    const { model, turn } = await setUp({ endpoint: { params: { top_p: 0.9 } } });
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

  test("a step shows its main argument and its output", async () => {
    const { model, turn } = await setUp();
    model.chat = steps(call("look", { note: "x", path: "a.txt" }), "done");
    expect((await turn("go")).steps).toMatchObject([
      { name: "look", subject: "a.txt", status: "done", output: "result" },
    ]);
  });

  test("usage is the provider's if it gives any, and else a marked estimate that prices pictures alike", async () => {
    const { folder, model, turn } = await setUp();
    const usage = { prompt_tokens: 100, completion_tokens: 7 };
    model.chat = steps({ ...call("look", {}), usage }, { text: "done", usage });
    expect((await turn("go", { model: "other" })).usage).toEqual({
      model: "other",
      inputTokens: 200,
      outputTokens: 14,
    });
    expect(model.requests[0].model).toBe("other");
    model.chat = () => "九个字节";
    const estimate = (await turn("go", { pictures: [put(join(folder, "a.png"), Buffer.alloc(1e5))] })).usage;
    expect(estimate).toMatchObject({ model: "chat", outputTokens: 4, isEstimate: true });
    expect(Math.round(estimate.inputTokens / 1000)).toBe(2);
  });

  test("messages added during a step or an answer join the turn", async () => {
    const { model, added, history, turn } = await setUp();
    const script = [[call("look", {}), "in French"], ["Un.", "and two"], ["Deux."]];
    model.chat = () => {
      const [reply, ...more] = script.shift();
      added.push(...more);
      return reply;
    };
    expect((await turn("count")).text).toBe("Un.\n\nDeux.");
    expect(said(model.requests[2]).slice(2)).toEqual([
      "tool: result",
      "user: in French",
      "assistant: Un.",
      "user: and two",
    ]);
    expect(history.load("s").turns).toHaveLength(1);
  });

  test("an added message is left waiting if no step remains, and is not sent again if it was refused", async () => {
    const last = await setUp({ maxSteps: 1 });
    last.added.push("more");
    expect([(await last.turn("hi")).notices, last.added]).toEqual([[], ["more"]]);
    const { model, added, turn } = await setUp();
    model.chat = (request) => (JSON.stringify(request).includes("taboo") ? REFUSED : "fine");
    added.push("taboo");
    expect((await turn("hi")).end.outcome).toBe("failed");
    expect(await turn("next")).toMatchObject({ text: "fine", notices: [] });
  });

  test("stops at the step limit and can go on", async () => {
    const { model, called, turn } = await setUp({ maxSteps: 3 });
    model.chat = (request) => (question(request) === "loop" ? call("look", {}) : "going on");
    expect((await turn("loop")).notices).toEqual([saying("after 3 steps")]);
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
    ["They typed a ` char. Plan.</think>Hello", "Hello"],
    ["A ` char.</think>Use `ls`.\nThen `cd`.", "Use `ls`.\nThen `cd`."],
    ["A ` char.\nPlan.\n</think>\n\n` is a backtick", "` is a backtick"],
    ["Draft:\n```js\nlet a\n</think>\n\nHello", "Hello"],
    ["Use `</think>`, not `", "Use `</think>`, not `"],
    ["Use `split('</think>')`.\nOne ` more", "Use `split('</think>')`.\nOne ` more"],
    ["<think>plan</think>Split on </think> here", "Split on </think> here"],
    ["Use `</think>` or\n```\n<think>\n```\n1 < 2 <thi", "Use `</think>` or\n```\n<think>\n```\n1 < 2 <thi"],
    ["The tag <think> opens it.", "The tag <think> opens it."],
  ])("%j shows as %j however it is chunked", (content, expected) => {
    const property = fc.property(fc.array(fc.nat(content.length)), (cuts) => {
      const events = [];
      const tags = new ThinkTags((event) => events.push(event));
      const bounds = [0, ...cuts.sort((a, b) => a - b), content.length];
      for (let n = 1; n < bounds.length; n++) tags.push(content.slice(bounds[n - 1], bounds[n]));
      tags.finish();
      expect([tags.text, events.reduce(foldRun, EMPTY_RUN).text]).toEqual([expected, expected]);
    });
    fc.assert(property, { seed: 1 });
  });

  test("beside a reasoning field, tags in the answer are text", async () => {
    const { model, turn } = await setUp();
    const text = "Split on </think>, and drop <think>this</think>.";
    model.chat = () => ({ reasoning: "plan", text });
    expect((await turn("hi")).text).toBe(text);
  });

  test.each([400, 404])("pictures refused with %i are left out, and not sent again", async (status) => {
    const { folder, model, turn } = await setUp();
    model.chat = (request) => (hasPictures(request) ? { status, message: "no image input" } : "fine");
    const pictures = [put(join(folder, "cat.png"), CAT)];
    expect(await turn("look", { pictures })).toMatchObject({ text: "fine", notices: [saying("refused the pictures")] });
    model.requests.length = 0;
    expect(await turn("plain")).toMatchObject({ text: "fine", notices: [] });
    expect(model.requests).toHaveLength(1);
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
    expect(await turn("second")).toMatchObject({ text: "4", notices: [saying("refused my tools")] });
  });

  test("remedies combine, and give up only what they must", async () => {
    const { folder, model, turn } = await setUp();
    await turn("keep this");
    model.chat = (request) => (request.tools || hasPictures(request) ? REFUSED : "fine");
    expect(await turn("look", { pictures: [put(join(folder, "cat.png"), CAT)] })).toMatchObject({
      text: "fine",
      notices: [saying("refused the pictures"), saying("refused my tools")],
    });
    expect(said(model.requests.findLast(({ tools }) => !tools))[0]).toBe("user: keep this");
  });

  test("a model without tools and with a small window is summarised for", async () => {
    const { model, history, turn } = await setUp();
    const answer = (request) => (question(request).startsWith("chat") ? "x".repeat(3000) : "the notes");
    model.chat = (request) =>
      request.tools || (request.messages.length > 1 && size(request) > 9000) ? REFUSED : answer(request);
    for (let n = 0; n < 5; n++) expect((await turn(`chat ${n}`)).notices).toEqual([saying("refused my tools")]);
    expect(history.load("s").summary).toBe("the notes");
  });

  test.each([
    ["tools", (request) => request.tools],
    ["reasoning", (request) => JSON.stringify(request).includes("reasoning_content")],
  ])("that a model refuses %s is learnt once, and for that model alone", async (_, isRefused) => {
    const { model, turn } = await setUp({ staysUp: true });
    model.chat = (request) =>
      request.model === "chat" && isRefused(request) ? REFUSED : { reasoning: "r", text: "ok" };
    await turn("first");
    await turn("second");
    model.requests.length = 0;
    expect((await turn("third")).text).toBe("ok");
    await turn("fourth", { model: "other" });
    expect(model.requests.map((request) => Boolean(isRefused(request)))).toEqual([false, true]);
  });

  test("tools that were left out only to make room come back", async () => {
    const { model, turn } = await setUp({ staysUp: true });
    model.chat = (request) => (request.tools && question(request) === "huge" ? REFUSED : "fine");
    expect((await turn("huge")).notices).toEqual([saying("refused my tools")]);
    expect((await turn("small")).notices).toEqual([]);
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
    [{ status: 404, message: "unknown model" }, /404 unknown model .*a model "chat"/],
    [{ deltas: [{ reasoning_content: "hm" }], ending: "length" }, /output limit before any answer/],
    [{ deltas: [], ending: "content_filter" }, /content_filter/],
  ])("%j fails the turn with its reason, and the next one works", async (bad, reason) => {
    const { model, turn } = await setUp({ endpoint: { silenceMs: bad.ending ? 1000 : 30_000 } });
    model.chat = () => bad;
    expect((await turn("hi")).reason).toMatch(reason);
    model.chat = () => "fine";
    expect(await turn("again")).toMatchObject({ text: "fine", notices: [] });
  });

  test.each([
    ["length", [saying("cut short: the model reached its output limit")]],
    ["content_filter", [saying("content_filter")]],
    ["insufficient_system_resource", [saying("insufficient_system_resource")]],
    ["eos", []],
  ])("an answer that ends with %s says whether it is whole", async (ending, notices) => {
    const { model, turn } = await setUp();
    model.chat = () => ({ deltas: [{ content: "Once upon" }], ending });
    expect(await turn("story")).toMatchObject({ text: "Once upon", notices });
  });

  test("a promise to look is not an answer, but a change made is", async () => {
    const { model, turn } = await setUp();
    model.chat = steps({ text: "Let me check.", calls: [["look", {}]] }, "");
    expect((await turn("go")).reason).toMatch(/empty answer/);
    model.chat = steps(call("change", {}), "");
    expect((await turn("go")).end.outcome).toBe("completed");
  });

  test.each(['{"n": "abc', ""])("a call cut off at %j is not run, and the model is told why", async (args) => {
    const { model, called, turn } = await setUp();
    model.chat = () => ({ deltas: [{ tool_calls: [fragment(0, "a", "change", args)] }], ending: "length" });
    expect((await turn("go")).reason).toMatch(/output limit/);
    expect(said(model.requests[1]).at(-1)).toMatch(/cut off.*output limit/);
    expect([called, model.requests.length]).toEqual([[], 3]);
  });
});

describe("the wire", () => {
  test("a stream is whole only if the provider says so", async () => {
    const bodies = [chunk("You owe 12"), `${chunk("You owe 1200")}data: [DONE]\n\n`];
    const { turn } = await setUpRaw((_, response) => void response.end(bodies.shift() ?? chunk("You owe 12")));
    expect((await turn("hi")).text).toBe("You owe 1200");
    expect(await turn("hi")).toMatchObject({ text: "", reason: saying("broke off") });
  });

  test.each([
    [400, '{"code":20012,"message":"Model does not exist.","data":null}', "400 Model does not exist."],
    [422, '{"detail":"no such field"}', "no such field"],
    [403, "blocked in your region", "403 blocked in your region"],
    [200, "<html>Sign in to the gateway</html>", "Sign in to the gateway"],
    [200, '{"error":{"message":"balance is zero"}}', "balance is zero"],
  ])("a %i with %s is quoted in both languages", async (status, body, expected) => {
    const { turn } = await setUpRaw((_, response) => void response.writeHead(status).end(body));
    expect((await turn("hi")).end.reason).toEqual({ en: saying(expected), zh: saying(expected) });
  });

  test.each([
    ["no answer", () => undefined, "timed out", 1000],
    ["a gateway time-out", (response) => response.writeHead(504).end(), "504"],
    ["a pause of an hour", (response) => response.writeHead(429, { "retry-after": 3600 }).end(), "429"],
  ])("%s is not asked for again", async (_, respond, expected, silenceMs = 30_000) => {
    let requests = 0;
    const { turn } = await setUpRaw((_, response) => void respond(response, requests++), { silenceMs });
    expect((await turn("hi")).reason).toContain(expected);
    expect(requests).toBeLessThanOrEqual(1);
  });

  test("nothing that the shell holds for OpenAI is sent", async () => {
    onTestFinished(() => vi.unstubAllEnvs());
    for (const name of ["ORG_ID", "PROJECT_ID", "ADMIN_KEY", "CUSTOM_HEADERS"])
      vi.stubEnv(`OPENAI_${name}`, "x-a: private");
    const headers = [];
    const { turn } = await setUpRaw((request, response) => {
      headers.push(request.headers);
      response.end(`${chunk("ok")}data: [DONE]\n\n`);
    });
    await turn("hi");
    expect(headers).toMatchObject([{ authorization: "Bearer k" }]);
    expect(JSON.stringify(headers)).not.toContain("private");
  });

  test("the models on offer are the endpoint's, or else the configured one", async () => {
    const listing = await setUpRaw((_, response) => sendJson(response, 200, { data: [{ id: "big" }, { id: "chat" }] }));
    expect(await listing.agent.models(listing.place)).toEqual(["chat", "big"]);
    const { agent, place } = await setUp();
    expect(await agent.models(place)).toEqual(["chat"]);
  });
});
