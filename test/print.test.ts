import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { packagePath } from "../src/config/package.ts";
import { EMPTY_RUN, foldRun } from "../src/core/run.ts";
import { masking } from "../src/core/secrets.ts";
import { connect } from "../src/resident/terminal/client.ts";
import { MaskedText } from "../src/resident/terminal/masked-text.ts";
import { OWNER_ID } from "../src/simulator/ids.ts";
import { messagePictures, messageText } from "../src/simulator/model/server.ts";
import { put } from "./support/files.ts";
import { call, question, steps } from "./support/model.ts";
import { createDesk } from "./support/terminal.ts";
import { API_KEY, failing, ROOST } from "./support/world.ts";

/** A piece of each library's code, by which it can be found in the bundle. */
const LIBRARY_MARKS = {
  ink: "ink-root",
  react: "react.transitional.element",
  "yoga-layout": "calculateLayout",
  chalk: "ansi256ToAnsi",
  "wrap-ansi": "wordWrap",
  "string-width": "ambiguousIsNarrow",
};

const sessionOf = ({ stderr }) => /^Session: (\w+)$/m.exec(stderr)[1];
const lastResult = ({ model }) => messageText(model.requests.at(-1).messages.at(-1));

/** A terminal without a screen, in this process. */
async function sit(desk, opening = {}) {
  const news = [];
  const line = await connect(desk.env, { onNews: (one) => news.push(one), onLost: () => news.push({ type: "lost" }) });
  const last = (type) => news.findLast((one) => one.type === type);
  await line.api.open({ folder: desk.project, ...opening });
  return {
    ...line,
    news,
    last,
    /** Resolves to what came of it, once the work has ended or waits. */
    async say(text, more = {}) {
      const from = news.length;
      await line.api.say({ text, ...more });
      await expect
        .poll(() => !last("state").isBusy || news.slice(from).some(({ type }) => type === "request"))
        .toBe(true);
      return news
        .slice(from)
        .map(({ delta, view }) => delta ?? view?.markdown ?? "")
        .join("");
    },
  };
}

/** What print mode does: one message, and then the core is gone. */
async function visit(desk, session, text) {
  const seat = await sit(desk, { session });
  const waiting = seat.last("request");
  const said = await seat.say(text, { answers: waiting?.code });
  await seat.close();
  const request = seat.last("request") === waiting ? undefined : seat.last("request");
  return { session: seat.last("state").session, said, request };
}

test("print mode needs only a model, and keeps its streams and exits apart", async () => {
  const env = { ROOST_MODEL_SEES_PICTURES: "true", ROOST_PROFILE: "work", FEISHU_LANGUAGE: undefined };
  const desk = await createDesk({ alone: true, env, config: {} });
  put(join(desk.project, "a cat.png"), readFileSync(packagePath("fixtures/pictures/cat.png")));
  desk.model.chat = steps(call("lark", { args: ["docs", "--help"] }), ([result]) => `\x1b]0;x\x07\x9b2J${result}`);
  const first = await desk.cli(["-p", 'look at "a cat.png"'], { input: "/new\n" });
  expect(first).toMatchObject({ exitCode: 0, stderr: expect.stringMatching(/^Session: \w+$/) });
  expect(first.stdout).toMatch(/^\ufffd]0;x\ufffd\ufffd2JError: Feishu is not set up.*npm install/);
  const [{ messages }] = desk.model.requests;
  expect(messageText(messages[0])).toContain(desk.project);
  expect(messageText(messages[1])).toMatch(/> \/new[\s\S]*look at/);
  expect(messagePictures(messages[1])).toHaveLength(1);

  desk.model.chat = steps(call("ask_user", { question: "Which?", options: ["red", "blue"] }));
  const asked = await desk.cli(["-c", "-p", "--lark-profile", "other"], { input: "paint it" });
  expect(asked).toMatchObject({ exitCode: 3, stdout: "Which?\n\n1. red\n2. blue" });
  expect(asked.stderr).toContain(`roost --session ${sessionOf(first)} --lark-profile other --profile work -p`);

  desk.model.chat = (request) => ({ pieces: ["\x9b", question(request)], everyMs: 1 });
  const answered = await desk.cli(["--session", sessionOf(asked), "-p", "2", "--json"], { cwd: desk.env.HOME });
  const events = answered.stdout.split("\n").map((line) => JSON.parse(line));
  expect(events.map(({ type }) => type).join(" ")).toMatch(/^session settled start (text )+usage end result$/);
  expect(events.at(-1)).toMatchObject({ outcome: "completed", text: expect.stringMatching(/blue$/) });
  expect(answered.stdout).not.toContain("\x9b");
  expect(messageText(desk.model.requests.at(-1).messages[0])).toContain(desk.project);

  desk.model.chat = () => ({ status: 401, message: "bad key" });
  const [failed, unknown, empty, slip, stranger, refused] = await Promise.all([
    desk.cli(["-p", "hi"], { cwd: desk.env.HOME }),
    desk.cli(["--session", "nope", "-p", "hi"]),
    desk.cli(["-p"]),
    desk.cli(["statsu"]),
    desk.cli(["--profile", "wrok", "-p", "hi"]),
    desk.cli(["-p", "/tasks"]),
  ]);
  for (const result of [failed, unknown, empty, slip, stranger, refused])
    expect(result).toMatchObject({ exitCode: 1, stdout: "" });
  expect(failed.stderr).toContain(`too broad for an agent. Working in \`${realpathSync(desk.workspace)}`);
  expect(failed.stderr).toContain("could not finish");
  expect(unknown.stderr).toContain('no session "nope"');
  expect(empty.stderr).toContain("no task");
  expect(slip.stderr).toContain('no command "statsu"');
  expect(stranger.stderr).toContain('no profile "wrok"');
  expect(refused.stderr).toContain("Feishu is not set up");
});

test("an approval outlives its core, and holds once, for exactly what was shown", async () => {
  const desk = await createDesk({ alone: true });
  const path = join(desk.folder, "outside.txt");
  const write = (content) => call("write", { path, content });
  desk.model.chat = steps(write("one"), "written");
  const { session, request } = await visit(desk, undefined, "write it");
  expect(request.approval.detail).toMatch(/outside.txt\s+one/);

  desk.model.chat = steps(write("two"), "written");
  expect((await visit(desk, session, "yes")).request.approval.detail).toContain("two");
  expect((await visit(desk, session, "yes, but shorter")).request).toBeDefined();
  expect(existsSync(path)).toBe(false);

  desk.model.chat = steps(write("two"), write("two"), "written");
  expect((await visit(desk, session, "yes")).request).toBeDefined();
  expect(readFileSync(path, "utf8")).toBe("two");

  // One call that asks twice: to read the file, then to send it elsewhere.
  desk.model.chat = steps(call("feishu_send_file", { path, target: "oc_other" }), "tried");
  await visit(desk, session, "no");
  expect((await visit(desk, session, "yes")).request.approval.detail).toContain("oc_other");
  expect((await visit(desk, session, "yes")).said).toContain("tried");
  expect(lastResult(desk)).toContain("Feishu is not set up");
});

test("the model's words in a request do not come back as the user's", async () => {
  const desk = await createDesk({ alone: true });
  desk.model.chat = steps(call("web_fetch", { url: "https://unasked.invalid/page" }), "fetched");
  const { session } = await visit(desk, undefined, "read the news");
  expect((await visit(desk, session, "no")).request.approval.detail).toContain("unasked.invalid");

  desk.model.chat = steps(call("ask_user", { question: "Now?", options: ["/new"] }), ([reply]) => `chose ${reply}`);
  const seat = await sit(desk);
  await seat.say("ask me");
  expect(await seat.say("/new", { answers: seat.last("request").code, isOption: true })).toBe("chose /new");
  await seat.close();
});

test("a coding agent works in the terminal with no model, and ends with it", async () => {
  const plain = { command: [process.execPath, packagePath("test/agents/plain-agent.js")] };
  const config = { agent: "plain", agents: { acp: { plain } } };
  const desk = await createDesk({ alone: true, env: { ROOST_MODEL: "" }, config });
  const { pid } = JSON.parse((await visit(desk, undefined, "describe")).said);
  expect(await desk.isWorking(pid)).toBe(false);
});

test("a secret that is split between deltas is masked", () => {
  const text = new MaskedText(masking([API_KEY]));
  const events = [...`key ${API_KEY}, sk-te`].map((delta) => ({ type: "text", delta }));
  const passed = [...events, { type: "end", outcome: "completed" }].flatMap((event) => text.pass(event));
  expect(passed.reduce(foldRun, EMPTY_RUN).text).toBe("key [secret], sk-te");
  expect(passed.map(({ delta }) => delta).join("")).not.toContain(API_KEY.slice(5, 12));
});

test("a long text is masked as if it had come whole, wherever its secrets and retractions fall", () => {
  const mask = masking([API_KEY]);
  const piece = fc.oneof(
    fc.constantFrom(API_KEY, API_KEY.slice(0, 7), API_KEY.slice(7)).map((delta) => ({ type: "text", delta })),
    fc.integer({ min: 1960, max: 2010 }).map((length) => ({ type: "text", delta: "x".repeat(length) })),
    fc.constantFrom(3, 2500).map((length) => ({ type: "retract", length })),
  );
  fc.assert(
    fc.property(fc.array(piece, { minLength: 20, maxLength: 40 }), (pieces) => {
      const events = [{ type: "text", delta: "y".repeat(100_000) }, ...pieces, { type: "end", outcome: "completed" }];
      const text = new MaskedText(mask);
      const passed = events.flatMap((event) => text.pass(event));
      expect(passed.reduce(foldRun, EMPTY_RUN).text).toBe(mask(events.reduce(foldRun, EMPTY_RUN).text));
    }),
    { seed: 1, numRuns: 40 },
  );
});

test("terminals run side by side, and a resident that starts leaves their turns alone", async () => {
  const desk = await createDesk({ api: "https" });
  desk.feishu.gateway.faults = failing("application", { kind: "error", code: 99991672, message: "scope missing" });
  const held = {};
  const gate = new Promise((open) => Object.assign(held, { open }));
  desk.model.chat = async (request) => (question(request) === "quick" ? "at once" : gate.then(() => "at last"));
  const [slow, quick] = await Promise.all([sit(desk), sit(desk)]);
  const killed = desk.cli(["-p", "doomed"]);
  const answer = slow.say("slow");
  expect(await quick.say("quick")).toBe("at once");
  const { session } = slow.last("state");
  await expect(quick.api.open({ folder: desk.project, session })).rejects.toThrow("open in another terminal");
  await expect.poll(() => desk.model.requests).toHaveLength(3);
  killed.kill("SIGKILL");

  await desk.run();
  expect(await desk.status()).toMatchObject({ owner: { problem: expect.anything() }, queue: { running: 1 } });
  const attached = await sit(desk, { session: sessionOf(await killed) });
  expect(attached.isAttached).toBe(true);
  expect(attached.last("view").view.markdown).toMatch(/interrupted[\s\S]*doomed/);
  held.open();
  expect(await answer).toBe("at last");
  expect(await attached.say("/retry")).toBe("at last");
  expect(await attached.say("/remote start")).toContain("who the owner is");
  expect(await slow.say("/remote start")).toContain("roost start");
  expect(desk.model.requests).toHaveLength(4);
  expect(desk.feishu.botMessages()).toEqual([]);
  await Promise.all([slow, quick, attached].map((seat) => seat.close()));
});

test("one resident: hand-off, sending, tasks, its socket and what it loads", async () => {
  const desk = await createDesk({ api: "https" });
  const { feishu, model } = desk;
  const items = [..."abcdef"].map((summary, day) => ({ summary, due_at: `2030-01-0${9 - day}T10:00:00+08:00` }));
  const wrapper = `[ "$2" = +get-my-tasks ] && exec echo '${JSON.stringify({ ok: true, data: { items } })}'`;
  desk.env.LARK_CLI = put(
    join(desk.folder, "wrapper"),
    `#!/bin/sh\n${wrapper}\nexec "${desk.env.LARK_CLI}" "$@"\n`,
    0o755,
  );
  feishu.gateway.faults = failing("send", { kind: "error", code: 99991672, message: "scope missing" }, 1);
  expect(await desk.cli(["send", "--to", OWNER_ID, "--", "-1 left"])).toMatchObject({ exitCode: 75 });
  const loaded = join(desk.folder, "loaded");
  const resident = await desk.run([
    "--import",
    `${new URL("support/list-modules.js", import.meta.url)}?${loaded}`,
    ROOST,
    "run",
  ]);
  await desk.warm();
  expect(await desk.repliesWhen(1)).toEqual(["-1 left"]);

  const seat = await sit(desk);
  const { session } = seat.last("state");
  await seat.say("at the desk");
  expect(feishu.botMessages()).toHaveLength(1);
  expect(seat.last("opened").skills.map(({ name }) => name)).toContain("lark-im");
  expect(await seat.say("/tasks")).toMatch(/- `f` · 2030-01-04\n(.*\n){3}- `b`.*\n\nThere are more/);

  await seat.say("/remote start");
  expect(seat.last("state")).toMatchObject({ isRemote: true, session });
  feishu.say({ text: "on the phone" });
  await expect.poll(() => seat.last("text").delta).toBe("echo: on the phone");
  expect(seat.last("message").text).toBe("on the phone");
  expect(model.requests.at(-1).messages.map(messageText)).toEqual([
    expect.stringContaining(desk.project),
    ...["at the desk", "echo: at the desk", "on the phone"],
  ]);

  // The first decision wins, at either end.
  const path = join(desk.folder, "outside.txt");
  model.chat = steps(call("write", { path, content: "x" }), ([result]) => `result: ${result}`);
  await desk.settled();
  await seat.say("write it");
  const first = seat.last("request").code;
  await desk.card(/From the terminal[\s\S]*write it/);
  await desk.card(first);
  feishu.say({ text: `/deny ${first}` });
  await desk.card("result: Error: Refused");
  await expect(seat.say("yes", { answers: first })).rejects.toThrow("already been decided");
  expect(existsSync(path)).toBe(false);
  feishu.say({ text: "again" });
  await expect.poll(() => seat.last("request").code).not.toBe(first);
  await seat.say("yes", { answers: seat.last("request").code });
  expect(existsSync(path)).toBe(true);
  feishu.say({ text: `/deny ${seat.last("request").code}` });
  await desk.card("No such request");

  model.chat = (request) => `seen ${request.messages.length}`;
  await seat.say("/remote stop");
  expect(seat.last("state")).toMatchObject({ isRemote: false, session });
  await desk.settled();
  expect(await desk.ask("begun in Feishu")).toBe("seen 2");
  const [begun] = await seat.api.sessions(desk.project);
  expect(begun).toMatchObject({ title: "begun in Feishu", isInFeishu: true });
  await desk.settled();
  await seat.api.open({ folder: desk.project, session: begun.id });
  expect(await seat.say("go on")).toBe("seen 4");

  const socket = join(desk.profile.folder, "control.sock");
  expect([socket, desk.profile.folder].map((one) => statSync(one).mode & 0o777)).toEqual([0o600, 0o700]);
  // Where there is no sandbox, the command waits for approval instead.
  model.chat = steps(call("bash", { command: `test -S '${socket}' && echo seen || echo hidden` }), ([out]) => out);
  const output = await seat.say("look for it");
  if (seat.last("state").isBusy) expect(seat.last("request").approval.detail).toContain(socket);
  else expect(output).toContain("hidden");

  const picture = packagePath("fixtures/pictures/cat.png");
  const sent = await desk.cli(
    ["send", `built with ${API_KEY}`, "--image", picture, "--file", "-", "--name", "build.log"],
    { input: "ok\n" },
  );
  expect(sent).toMatchObject({ exitCode: 0, stdout: "", stderr: "" });
  expect(desk.replies().slice(-3)).toEqual(["built with [secret]", "[image]", "[file]"]);

  await resident.kill("SIGKILL").child;
  await expect.poll(() => seat.last("lost")).toBeDefined();
  const codeOf = (files) => files.map((file) => readFileSync(file, "latin1")).join("\n");
  const inResident = codeOf(readFileSync(loaded, "utf8").trim().split("\n"));
  const dist = packagePath("dist");
  const inChat = codeOf(readdirSync(dist).flatMap((name) => (name.startsWith("chat-") ? join(dist, name) : [])));
  expect(inResident.includes("open in another terminal")).toBe(true);
  expect(Object.values(LIBRARY_MARKS).filter((mark) => !inChat.includes(mark))).toEqual([]);
  expect(Object.values(LIBRARY_MARKS).filter((mark) => inResident.includes(mark))).toEqual([]);
});

test("roost send needs neither a resident nor a model, and says what became of the message", async () => {
  const desk = await createDesk({ api: "https", env: { ROOST_MODEL: "" } });
  desk.feishu.gateway.faults = failing("send", { kind: "error", code: 230020, message: "frequency limit" }, 2);
  const [sent, refused, missing] = await Promise.all([
    desk.cli(["send"], { input: "from **stdin**\n" }),
    desk.cli(["send", "hello", "--to", "oc_nowhere"]),
    desk.cli(["send", "with a file", "--file", "absent.log"]),
  ]);
  expect([sent, refused, missing].map(({ exitCode }) => exitCode)).toEqual([0, 1, 1]);
  expect(refused.stderr).toContain("Feishu refused it");
  expect(missing.stderr).toMatch(/Cannot send .*absent.log/);
  expect(desk.replies()).toEqual(["from **stdin**"]);
});
