// The built-in agent's tool loop.
import { join } from "node:path";
import { expect, test } from "vitest";
import { REFUSED, said, saying, setUp } from "./support/builtin.ts";
import { put } from "./support/files.ts";
import { call, question, steps } from "./support/model.ts";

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
