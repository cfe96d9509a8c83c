// What the built-in agent gives up when a provider refuses a request.
import { join } from "node:path";
import { expect, test } from "vitest";
import { messagePictures } from "../src/simulator/model/server.ts";
import { REFUSED, said, saying, setUp, size } from "./support/builtin.ts";
import { CAT, put } from "./support/files.ts";
import { question, steps } from "./support/model.ts";

const hasPictures = (request) => request.messages.flatMap(messagePictures).length > 0;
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
  model.chat = (request) => (request.model === "chat" && isRefused(request) ? REFUSED : { reasoning: "r", text: "ok" });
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
