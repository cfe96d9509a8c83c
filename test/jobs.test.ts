// Jobs through the built process, and the guard round their runs.
import { join } from "node:path";
import { expect, test } from "vitest";
import { HOUR, MINUTE } from "../src/core/time.ts";
import { decideCall } from "../src/extensions/mcp/guard.ts";
import { Book } from "../src/jobs/book.ts";
import { deciderOf, readCalls } from "../src/jobs/calls.ts";
import { askResident } from "../src/resident/control.ts";
import { textOf } from "../src/simulator/api/content.ts";
import { OWNER_CHAT } from "../src/simulator/ids.ts";
import { openStore } from "../src/store/store.ts";
import { larkTool } from "../src/tools/lark/tool.ts";
import { bashTool } from "../src/tools/shell/tool.ts";
import { put, scratch } from "./support/files.ts";
import { REAL_CLI } from "./support/lark-cli.ts";
import { call, question, results, steps } from "./support/model.ts";
import { openTurn } from "./support/turn.ts";
import { createWorld, failing } from "./support/world.ts";

const ANN = "ou_ann";

async function jobsWorld(options) {
  const world = await createWorld({ api: "https", ...options });
  const jobs = (...args) => world.roost("jobs", ...args);
  const withStore = (use) => {
    const store = openStore(world.profile.database);
    const result = use(store);
    store.db.close();
    return result;
  };
  const read = (name) =>
    withStore(({ jobs, jobRuns }) => {
      const job = jobs.named(name);
      return job && { ...job, runs: jobRuns.recent(job.id, 20) };
    });
  return Object.assign(world, {
    jobs,
    withStore,
    read,
    lastRun: (name) => expect.poll(() => read(name)?.runs[0]),
    /** As the command line does it, without the cost of a process. */
    async runNow(name) {
      withStore((store) => new Book(store).act("run", name));
      await askResident(world.profile, "jobs");
    },
    /** The resident reconnects after this, so presses may go unheard. */
    async skip(ms) {
      world.passTime(ms);
      await askResident(world.profile, "jobs");
    },
    /** Has the agent call the tool, and answers the plan's card. Resolves to what that card showed. */
    async schedule(args, utterance = {}, label = "Allow") {
      const usual = world.model.chat;
      world.model.chat = steps(call("schedule", { action: "add", ...args }), ([result]) => result);
      const before = world.feishu.botMessages().length;
      world.feishu.say({ text: "schedule it", ...utterance });
      const find = () =>
        world.feishu
          .botMessages()
          .slice(before)
          .find(({ content }) => content.includes("/approve"));
      await expect.poll(find).toBeDefined();
      const shown = textOf(find().type, find().content);
      world.feishu.press(find(), label);
      await world.settled();
      world.model.chat = usual;
      return shown;
    },
  });
}

test("from chat: approved, run in its topic, joined to the conversation, and failures told", async () => {
  const world = await jobsWorld({ config: { reply: { streaming: false } } });
  const { feishu, model, read, lastRun, runNow, skip, schedule, ask, card } = world;
  await world.run();
  await expect.poll(world.status).toMatchObject({ hearsButtons: true });
  const group = feishu.tenant.addChat({ type: "group" }).id;
  const inGroup = { chatId: group, mentionsBot: true };
  const root = feishu.say({ ...inGroup, text: "an earlier secret", thread: true });
  await world.repliesWhen(1);
  const inTopic = { ...inGroup, thread: root };
  const wish = { name: "digest", prompt: "Sum up", every: "1h", tz: "Asia/Bangkok" };

  await schedule(wish, inTopic, "Deny");
  expect(read("digest")).toBeUndefined();
  expect(await schedule(wish, inTopic)).toMatch(/Asia\/Bangkok(.*GMT\+7){3}.*topic.*May write.*Sum up/s);

  model.chat = () => "Sales are up 3%.";
  expect(await world.callsOf(() => runNow("digest").then(() => card(/Sales are up/)))).toEqual(["reply"]);
  const report = await card(/Sales are up/);
  expect(report.threadId).toBe(root.threadId);
  expect(read("digest").runs).toMatchObject([
    { state: "delivered", output: "Sales are up 3%.", receipts: [report.id] },
  ]);
  const { messages, tools } = model.requests.at(-1);
  expect(messages).toHaveLength(2);
  expect(world.withStore(({ db }) => db.count("memories WHERE text LIKE '%Sales%'"))).toBe(0);
  expect(
    tools.map((tool) => tool.function.name).filter((name) => /schedule|config|remember|forget/.test(name)),
  ).toEqual([]);

  model.chat = (request) => `echo: ${question(request)}`;
  expect(await ask({ ...inTopic, text: "what did that mean?" })).toMatch(/digest.*Sales are up 3%.*what did that/s);
  expect(await ask({ ...inTopic, text: "thanks" })).not.toContain("Sales");
  expect(await ask("and here?")).toBe("echo: and here?");

  const before = feishu.botMessages().length;
  model.chat = () => "NOTHING_TO_REPORT";
  await runNow("digest");
  await lastRun("digest").toMatchObject({ state: "silent" });
  expect(feishu.botMessages()).toHaveLength(before);
  expect(model.requests.at(-1).messages).toHaveLength(2);

  model.chat = () => "Lost.";
  feishu.gateway.faults = failing("reply", { kind: "error", code: 230002 }, 1);
  await runNow("digest");
  expect(await card(/digest.*failed: its result could not be delivered.*230002/s)).toMatchObject({
    chatId: OWNER_CHAT,
  });
  expect(read("digest").runs[0]).toMatchObject({ state: "failed", output: "Lost." });

  feishu.say({ text: "/jobs" });
  feishu.press(await card(/last run: failed/), "1. digest");
  feishu.press(await card(/receipt om_/), "Pause");
  await card(/`digest`: paused/);

  // A member's reminder: the owner approves it, it needs no model, and it stops with their access.
  await ask(`/invite user ${ANN}`);
  expect(await ask({ text: "/jobs show digest", from: ANN })).toContain("There is no job");
  expect(await ask({ ...inGroup, text: "/jobs rm digest", from: ANN })).toContain("someone else's");
  await schedule({ name: "喝水", prompt: "Drink water", reminder: true, every: "1h" }, { from: ANN });
  const asked = model.requests.length;
  await skip(HOUR + 30 * MINUTE);
  expect(await card(/Drink water.*Late: this was due/s)).toMatchObject({ chatId: feishu.tenant.directChat(ANN).id });
  await ask(`/remove user ${ANN}`);
  await skip(HOUR);
  await card(/no longer has access/);
  expect(read("喝水").state).toBe("stopped");
  expect(model.requests).toHaveLength(asked);
});

test("from the terminal: made with no resident, capped apart from chat, cancelled, timed out and interrupted", async () => {
  const world = await jobsWorld({ config: { access: "full", concurrency: 1, jobs: { zone: "Asia/Tokyo" } } });
  const { model, jobs, read, lastRun, skip, card } = world;
  const add = (name, ...more) => jobs("add", "--name", name, "--every", "1h", "--chat", OWNER_CHAT, ...more);
  const [unasked, first] = await Promise.all([
    add("x", "--prompt", "x"),
    add("a", "--prompt-file", put(join(world.folder, "prompt"), "hang\n"), "--yes"),
    add("b", "--prompt", "act and hang", "--yes"),
    add("c", "--prompt", "send and hang", "--timeout", "5s", "--yes"),
  ]);
  expect(unasked).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("Add --yes") });
  expect(first).toMatchObject({
    stdout: expect.stringMatching(/Asia\/Tokyo.*Saved/s),
    stderr: expect.stringContaining("nothing fires"),
  });

  const hang = () => new Promise(() => undefined);
  const scripts = {
    "act and hang": steps(call("write", { path: "note.txt", content: "x" }), hang),
    "send and hang": steps(call("feishu_send", { text: "psst", target: ANN }), hang),
    hang,
  };
  model.chat = (request) => scripts[question(request).split("\n").at(-1)]?.(request) ?? "chat goes on";
  const resident = await world.run();
  for (const name of ["a", "b"]) await world.ask(`/jobs run ${name}`);
  await expect.poll(() => model.requests).toHaveLength(3);
  await world.ask("/jobs run c");
  expect(await world.ask("hello")).toBe("chat goes on");
  expect(read("c").runs).toMatchObject([{ state: "waiting" }]);

  expect(await jobs("cancel", "a")).toMatchObject({ stdout: "a: its run is cancelled.", stderr: "" });
  await card(/`c`.*failed: it reached its time limit/s);
  // Access is `full`, and yet a recipient outside the plan was put to the creator.
  await card(/⏰ c · Send this outside.*Expired/s);
  expect(results(model.requests.at(-1))).toEqual([expect.stringContaining("nobody answered")]);

  await resident.kill("SIGKILL");
  const asked = model.requests.length;
  await world.run();
  await card(/`b`.*failed: it was interrupted/s);
  expect(model.requests).toHaveLength(asked);

  model.chat = () => "On time.";
  await skip(HOUR);
  for (const name of ["a", "b", "c"]) await lastRun(name).toMatchObject({ state: "delivered", isManual: false });
  const listed = JSON.parse((await jobs("list", "--json")).stdout);
  expect(listed.map(({ lastRun }) => lastRun.output)).toEqual(Array(3).fill("On time."));
});

test("the guard lets a run make the planned calls, and puts any other to a person", async () => {
  const ran = [];
  const flags = ["doc", "command", "content", "parent", "chat-id", "user-id"].map(
    (name) => `      --${name} string   text\n`,
  );
  async function run(args) {
    const usage = `Usage:\n  lark-cli ${args.slice(0, 2).join(" ")} [flags]\n\nFlags:\n${flags.join("")}`;
    const risk = /fetch|list/.test(args[1]) ? "read" : "write";
    return { stdout: args.at(-1) === "--help" ? `${usage}\nRisk: ${risk}` : String(ran.push(args)), stderr: "" };
  }
  const setup = { run, version: "1", cacheFolder: scratch(), botOnly: false, countCall() {} };
  const plan = (...lines) => readCalls(lines, setup, new AbortController().signal);
  const calls = await plan(
    "lark-cli docs +update --doc 'A' --command append --as user",
    "docs +fetch --doc A",
    "im +chat-messages-list --chat-id oc_here",
  );
  async function verdict(line, { decider = "owner", ...options } = {}) {
    const turn = openTurn(
      larkTool(async () => setup),
      { allowance: { calls, targets: [], decider }, ...options },
    );
    const before = ran.length;
    await turn.use({ args: line.split(" ") });
    return turn.asked.length > 0 ? "asks" : ran.length > before ? "runs" : "refused";
  }

  const append = "docs +update --as user --command append --content hi --doc A";
  const admin = { starter: { id: ANN, role: "admin" }, decider: "admin" };
  for (const [line, expected, options] of [
    [append, "runs"],
    ["docs +fetch --doc A --parent P", "runs"],
    ["docs +fetch --doc B", "asks"],
    ["docs +fetch --doc A --as user", "asks"],
    ["drive +list", "asks"],
    [`${append} --doc B`, "asks"],
    [`${append} --parent P`, "asks"],
    [`${append} --yes`, "asks"],
    [append.replace("append", "overwrite"), "asks"],
    [append, "refused", { access: "read-only" }],
    [append, "refused", admin],
    ["im +chat-messages-list --chat-id oc_here", "runs", admin],
    ["im +chat-messages-list --chat-id oc_here --user-id ou_owner", "asks", admin],
  ])
    expect(await verdict(line, options), line).toBe(expected);

  await expect(plan("docs +update --doc A --command overwrite")).rejects.toThrow("cannot be approved ahead");
  await expect(plan("docs +fetch --dok A")).rejects.toThrow("has no flag --dok");
  await expect(plan("auth login")).rejects.toThrow("not available");
  const rules = { ...admin, access: "workspace", chat: { id: "oc_other", type: "group" } };
  expect(deciderOf(calls.slice(2), rules)).toBe("owner");
  const owner = { starter: { role: "owner" }, access: "full", chat: { type: "direct" } };
  expect([deciderOf(calls, owner), deciderOf([], owner)]).toEqual(["owner", "admin"]);
  expect(() => deciderOf(calls, rules)).toThrow("the owner's identity");
});

test("a run leaves no command behind, and asks before an MCP tool that may write", async () => {
  const turn = openTurn(bashTool({ env: {} }), { allowance: { calls: [], targets: [] } });
  expect(await turn.use({ command: "true", background: true })).toContain("Nothing may outlast");
  const [server, rules] = [{ settings: { autoApprove: ["t"] } }, { access: "workspace", isJob: true }];
  const verdict = (annotations) => decideCall({ name: "t", annotations }, server, rules).verdict;
  expect([{}, { readOnlyHint: true }].map(verdict)).toEqual(["ask", "allow"]);
});

test.skipIf(!REAL_CLI)("with a real lark-cli, a run appends to the approved document and to no other", async () => {
  const world = await jobsWorld({ cli: "real", api: "lark-cli" });
  const { documents } = world.feishu.office;
  const [planned, other] = ["doxcnPlanned00000000000000a", "doxcnOther0000000000000000b"];
  for (const id of [planned, other]) documents.set(id, "<p>start</p>");
  const append = (id) => `docs +update --doc ${id} --command append`;
  const write = (id) => call("lark", { args: [...append(id).split(" "), "--content", "<p>more</p>"] });
  world.model.chat = steps(write(planned), write(other), (outputs) => outputs[1]);
  await world.run();
  const wish = ["--name", "log", "--prompt", "Append", "--every", "1h", "--chat", OWNER_CHAT, "--yes"];
  expect((await world.jobs("add", ...wish, "--allow", append(planned))).stdout).toMatch(
    /May write +lark-cli docs \+update/,
  );
  await world.jobs("run", "log");
  const { content } = await world.card(new RegExp(`${other}.*/deny`, "s"));
  world.feishu.say({ text: /\/deny \w+/.exec(content)[0] });
  await world.card(/it was denied/);
  expect([planned, other].map((id) => documents.get(id).includes("more"))).toEqual([true, false]);
});
