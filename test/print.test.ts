// Print mode: one message, with no resident, and what outlives its process.
import { existsSync, readFileSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { packagePath } from "../src/config/package.ts";
import { messagePictures, messageText } from "../src/simulator/model/server.ts";
import { put } from "./support/files.ts";
import { call, question, steps } from "./support/model.ts";
import { sessionOf, sit } from "./support/seat.ts";
import { createDesk } from "./support/terminal.ts";

const lastResult = ({ model }) => messageText(model.requests.at(-1).messages.at(-1));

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
