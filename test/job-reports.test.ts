// Where a job reports, and what its history says of that.
import { setImmediate } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { Courier } from "../src/conversation/delivery/courier.ts";
import { CallError } from "../src/core/channel.ts";
import { EMPTY_RUN } from "../src/core/run.ts";
import { TERMINAL_USER } from "../src/core/terminal.ts";
import { HOUR } from "../src/core/time.ts";
import { verbatim } from "../src/core/words.ts";
import { jobsCommand } from "../src/jobs/command.ts";
import { JobErrand } from "../src/jobs/errand.ts";
import { Outcomes } from "../src/jobs/outcomes.ts";
import { scheduleTool } from "../src/jobs/tool.ts";
import { bench, clock, START } from "./support/scheduling.ts";
import { openTurn } from "./support/turn.ts";

test("from a terminal, to the owner's direct chat, and it is refused while that is unknown", async () => {
  const it = bench();
  const { store, book } = it;
  const settings = {
    access: () => "workspace",
    in: () => ({ jobs: {} }),
    language: () => "en",
    configured: { lark: {} },
  };
  const [starter, chat] = [
    { id: TERMINAL_USER, role: "owner" },
    { id: "term_project", type: "direct" },
  ];
  const tool = scheduleTool({ store, book, settings, identity: {}, hearsFeishu: false });
  const turn = openTurn(tool, { starter, chat, replyTo: { id: chat.id }, answer: "allowed" });
  const wish = { action: "add", name: "job", prompt: "tea", reminder: true, every: "1h" };
  expect(await turn.use(wish)).toMatch(/^Error: Nothing was saved.*message the bot/);
  expect(turn.asked).toEqual([]);

  store.projects.noteDirectChat("ou_owner", "oc_here");
  expect(await turn.use(wish)).toMatch(/^Saved.*Nothing fires unless/s);
  expect(book.find("job").creatorId).toBeUndefined();
  await it.at(START + HOUR);
  expect(it.posted).toMatchObject([{ markdown: "tea" }]);

  book.save({ ...it.draft({ name: "phone", every: "1h" }), creatorId: "ou_owner" });
  expect(await turn.use({ action: "update", name: "phone", prompt: "coffee" })).toMatch(/^Saved/);
  const call = { args: "run phone", by: starter, message: { chatId: chat.id, chatType: "direct" } };
  expect(jobsCommand(store, book, false).run(call).en).toMatch(/queued.*Nothing fires unless/s);
});

test("in a comment, which has no footer, the text says that it is late", async () => {
  const it = bench();
  it.add({ at: "+1h", to: { id: "doc-docx-a", thread: { id: "1", replyTo: "1" }, commenter: "ou_owner" } });
  await it.at(START + 2 * HOUR);
  expect(it.told).toMatchObject([{ markdown: expect.stringMatching(/^tea\n\nLate/) }]);
});

/** A run in the owner's direct chat, with a real outbox. Feishu answers with `feishu.fault` while that is set. */
function running() {
  const it = bench();
  const feishu = { fault: undefined };
  const channel = {
    send: async (_to, { view }) => (feishu.fault ? Promise.reject(feishu.fault) : `om ${view.markdown}`),
  };
  const composer = {
    ...it.parts.composer,
    say: (_chat, { en }) => [{ kind: "text", form: "card", view: { markdown: en } }],
  };
  const parts = { ...it.parts, composer, channel, feed: { tell() {} }, log: { info() {}, warn() {} } };
  const courier = new Courier(parts);
  const outcomes = new Outcomes({ ...parts, courier });
  courier.on("finished", (part, problem) => outcomes.noteDelivery(part, problem));
  const run = it.store.jobRuns.add(it.add({ every: "1h" }), { state: "running", dueAt: clock.now });
  const message = { chatId: "oc_here", chatType: "direct", senderId: "ou_owner" };
  const { outlet } = new JobErrand("job", run, message, { ...parts, courier, outcomes });
  onTestFinished(() => it.halt.abort());
  return {
    feishu,
    runs: it.runs,
    send: (text, target) => outlet.sender.sendText(text, target),
    finish: () => outlet.finish({ ...EMPTY_RUN, text: "NOTHING_TO_REPORT", end: { outcome: "completed" } }),
    async retry(fault) {
      feishu.fault = fault;
      await setImmediate();
      courier.tryAgainNow();
      await courier.idle();
    },
  };
}

test("what a run sends to its creator, in their direct chat, is its result", async () => {
  const { send, finish, runs } = running();
  for (const target of ["ou_owner", "ou_ann"]) await send(`for ${target}`, target);
  finish();
  expect(runs()).toMatchObject([{ state: "delivered", output: "for ou_owner" }]);
});

test.each([
  ["arrives", undefined, { state: "delivered", receipts: ["om tea"] }],
  ["is refused", new CallError("unreachable", "no"), { state: "failed" }],
])("a run whose message is queued is not delivered yet, and ends by whether that %s", async (_, fault, expected) => {
  const [late, early] = [running(), running()];
  for (const { feishu, send } of [late, early]) {
    feishu.fault = new CallError("quota", "used up");
    expect(await send("tea")).toMatch(/^Queued/);
  }
  late.finish();
  expect(late.runs()).toMatchObject([{ state: "sending" }]);
  await late.retry(fault);
  expect(late.runs()).toMatchObject([{ ...expected, output: "tea" }]);

  await early.retry(fault);
  early.finish();
  expect(early.runs()).toMatchObject([{ state: expected.state, output: "tea" }]);
});

test("a group is shown what it was sent, and not why a run failed or what went to another chat", async () => {
  const { store, book, add } = bench();
  const job = add({ every: "1h" });
  const elsewhere = { ...job.plan, to: { id: "oc_before" } };
  for (const run of [
    { state: "delivered", output: "for another chat", plan: elsewhere },
    { state: "failed", output: "half an answer", problem: verbatim("a private path") },
    { state: "delivered", output: "for all" },
  ])
    store.jobRuns.add(job, { dueAt: clock.now, ...run });
  const by = { id: "ou_owner", role: "owner" };
  const show = async (chatId, chatType) =>
    (await jobsCommand(store, book, true).run({ args: "show job", by, message: { chatId, chatType } }))("en").markdown;
  const turn = openTurn(scheduleTool({ store, book }), { chat: { id: "oc_here", type: "group" } });
  for (const shown of [await show("oc_here", "group"), await turn.use({ action: "show", name: "job" })]) {
    expect(shown).toMatch(/for all.*failed/s);
    expect(shown).not.toMatch(/private|half|another/);
  }
  expect(await show("oc_direct", "direct")).toMatch(/for all.*a private path.*half an answer.*for another chat/s);
});
