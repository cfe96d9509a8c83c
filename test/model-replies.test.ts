// Replies as providers send them: in fragments, with tags, cut off or not at all.
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { EMPTY_RUN, foldRun } from "../src/core/run.ts";
import { ThinkTags } from "../src/models/think-tags.ts";
import { sendJson, serveOnLoopback } from "../src/simulator/loopback.ts";
import { said, saying, setUp } from "./support/builtin.ts";
import { call, steps } from "./support/model.ts";

/** For replies that no well-behaved provider sends. */
async function setUpRaw(handler, endpoint = {}) {
  const { url, close } = await serveOnLoopback(handler);
  onTestFinished(close);
  return setUp({ endpoint: { baseUrl: url, ...endpoint } });
}

const chunk = (content) => `data: ${JSON.stringify({ choices: [{ delta: { content } }] })}\n\n`;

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
