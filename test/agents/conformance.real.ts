import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { describe, expect, onTestFinished, test } from "vitest";
import { messagePictures } from "../../src/simulator/model/server.ts";
import { CAT, put } from "../support/files.ts";
import { REAL } from "./programs.ts";
import { COMPLETED, calls, setUp } from "./rig.ts";
import { longSleep, processesWith } from "./turns.ts";

const allow = () => "allowed";
const HANGS = { deltas: [{ content: "One, " }, { content: "two" }], ending: "silence" };

describe.each(["builtin", ...Object.keys(REAL)])("%s", (name) => {
  /** The built-in agent has no process to crash, and no sessions but Roost's. */
  const ofProgram = test.skipIf(name === "builtin");

  test("streams text before the model has finished, and can be stopped there", async () => {
    const rig = await setUp(name);
    const turn = rig.start([HANGS]);
    await expect.poll(() => turn.end ?? turn.text).toBe("One, two");
    turn.stop();
    expect((await turn.done).end).toEqual({ type: "end", outcome: "stopped" });
    expect(await rig.run(["Hello"])).toMatchObject({ text: "Hello", end: COMPLETED });
  });

  test("reports a tool call, its output and the usage", async () => {
    const rig = await setUp(name);
    const path = put(join(rig.workspace, "note.txt"), "a note");
    const turn = await rig.run([{ text: "Looking.", calls: [rig.read("note.txt")] }, "Found it."]);
    expect(turn).toMatchObject({ text: "Looking.\n\nFound it.", approvals: [], end: COMPLETED });
    expect(turn.steps).toEqual([
      expect.objectContaining({
        subject: expect.stringContaining("note.txt"),
        status: "done",
        output: expect.stringContaining(readFileSync(path, "utf8")),
      }),
    ]);
    expect(turn.usage.model).not.toBe("");
  });

  test("runs a command once it is approved, and not if it is denied", async () => {
    const rig = await setUp(name);
    const path = join(rig.workspace, "made");
    const denied = await rig.use(rig.unsandboxed("touch made"));
    expect(denied.approvals).toEqual([expect.objectContaining({ detail: expect.stringContaining("touch made") })]);
    expect(denied.end).toEqual(COMPLETED);
    expect(existsSync(path)).toBe(false);

    const allowed = await rig.use(rig.unsandboxed("touch made"), { decide: allow });
    expect(allowed).toMatchObject({ approvals: { length: 1 }, hasActed: true, end: COMPLETED });
    expect(existsSync(path)).toBe(true);
  });

  test("shows the model a picture", async () => {
    const rig = await setUp(name);
    const turn = await rig.run(["A cat."], { pictures: [put(join(rig.attachments, "cat.png"), CAT)] });
    expect(turn).toMatchObject({ text: "A cat.", end: COMPLETED });
    expect(rig.model.requests.at(-1).messages.flatMap(messagePictures)).toEqual([CAT]);
  });

  test("a stop ends the running command", async () => {
    const rig = await setUp(name);
    const command = longSleep();
    const turn = rig.start([calls(rig.shell(`touch started; ${command}`)), "Woke."], { access: "full" });
    await expect.poll(() => turn.end ?? existsSync(join(rig.workspace, "started"))).toBe(true);
    turn.stop();
    expect((await turn.done).end.outcome).toBe("stopped");
    expect(processesWith(command)).toEqual([]);
    expect(await rig.run(["Hello"])).toMatchObject({ text: "Hello", notices: [], end: COMPLETED });
  });

  test("takes a steer while a tool runs, or leaves it for a turn of its own", async () => {
    const rig = await setUp(name);
    const decide = async () => {
      turn.steer(`Instead ${rig.model.task(["Steered."])}`);
      await new Promise((resolve) => setTimeout(resolve, 300));
      return "allowed";
    };
    const turn = rig.start([calls(rig.unsandboxed("touch made")), "Not steered."], { decide });
    await turn.done;
    expect(turn).toMatchObject(
      name === "opencode" ? { text: "Not steered.", waiting: { length: 1 } } : { text: "Steered.", waiting: [] },
    );
  });

  test("never loses a steer that comes with the last words", async () => {
    const rig = await setUp(name);
    const turn = rig.start([
      () => {
        turn.steer(`Also ${rig.model.task(["Second."])}`);
        return "First.";
      },
    ]);
    expect((await turn.done).end).toEqual(COMPLETED);
    expect(turn.text.endsWith("Second.")).toBe(turn.waiting.length === 0);
  });

  ofProgram("a crash ends the turn and its command, and the next message works", async () => {
    const rig = await setUp(name);
    const command = longSleep();
    const turn = rig.start([calls(rig.shell(`touch started; ${command}`)), "Woke."], { access: "full" });
    await expect.poll(() => turn.end ?? existsSync(join(rig.workspace, "started"))).toBe(true);
    const agents = processesWith(`\\b${name}\\b`).filter(({ parent }) => parent === process.pid);
    expect(agents).toHaveLength(1);
    process.kill(agents[0].pid, "SIGKILL");
    expect((await turn.done).end.reason.en).toContain("exited with status SIGKILL");
    expect(processesWith(command)).toEqual([]);
    expect(await rig.run(["Hello"])).toMatchObject({ text: "Hello", end: COMPLETED });
  });

  ofProgram("leaves nothing running when Roost is killed", async () => {
    const rig = await setUp(name);
    const command = longSleep();
    const text = rig.model.task([calls(rig.shell(`touch started; ${command}`)), "Woke."]);
    const input = JSON.stringify({ name, text, env: rig.env, workspace: rig.workspace, attachments: rig.attachments });
    const roost = execa(process.execPath, ["--import=tsx", join(import.meta.dirname, "one-turn.js")], {
      input,
      reject: false,
    });
    onTestFinished(() => void roost.kill("SIGKILL"));
    await expect.poll(() => existsSync(join(rig.workspace, "started"))).toBe(true);
    const isAgent = ({ parent }) => parent === roost.pid;
    const [agent] = processesWith(`\\b${name}\\b`).filter(isAgent);
    roost.kill("SIGKILL");
    await expect.poll(() => processesWith(command)).toEqual([]);
    await expect.poll(() => processesWith(`^\\s*${agent.pid}\\s(?!.*defunct)`)).toEqual([]);
  });

  test.runIf(["claude", "codex"].includes(name))("says that it is logged out", async () => {
    const rig = await setUp(name);
    for (const key of ["ANTHROPIC_API_KEY", "SCRIPTED_KEY"]) delete rig.env[key];
    await rig.restart();
    expect((await rig.run(["Hello"])).end.reason.en).toMatch(/Not logged in|SCRIPTED_KEY/);
  });

  test("shows the provider's reason for a failure, and stays usable", async () => {
    const rig = await setUp(name);
    const turn = await rig.run([{ status: 400, message: "You have reached your usage limit" }]);
    expect(turn.end).toMatchObject({ outcome: "failed", reason: { en: expect.stringContaining("your usage limit") } });
    expect(await rig.run(["Hello"])).toMatchObject({ text: "Hello", end: COMPLETED });
  });

  test("resumes after a restart, on another model, and on the default one again", async () => {
    const rig = await setUp(name);
    await rig.run(["Noted."], { text: "The word is marmalade" });
    const usual = rig.model.requests.at(-1).model;
    await rig.restart();
    expect(await rig.run(["Yes."], { model: rig.otherModel })).toMatchObject({ text: "Yes.", notices: [] });
    expect(rig.model.heard()).toContain("marmalade");
    expect(rig.model.requests.at(-1).model).toBe(rig.otherModel.split("/").at(-1));
    await rig.run(["Yes."]);
    expect(rig.model.heard()).toContain("marmalade");
    expect(rig.model.requests.at(-1).model).toBe(usual);
  });

  test("calls Roost's tools, at read-only too", async () => {
    const rig = await setUp(name);
    for (const access of ["workspace", "read-only"]) {
      const turn = await rig.use(rig.roost("feishu_send", { text: "hi" }), { access });
      expect(turn).toMatchObject({ sent: ["hi"], approvals: [], text: expect.stringContaining("Delivered.") });
    }
  });

  ofProgram("starts afresh, and says so, when the session is gone", async () => {
    const rig = await setUp(name);
    const gone = name === "opencode" ? "ses_000000000000gone" : crypto.randomUUID();
    rig.handles.set("s1", name, gone);
    const turn = await rig.run(["Hello"]);
    expect(turn).toMatchObject({ text: "Hello", notices: [{ en: expect.stringContaining("context is gone") }] });
    expect(rig.handles.get("s1", name)).not.toBe(gone);
  });

  ofProgram("lists its models and its sessions, and goes on with one", async () => {
    const rig = await setUp(name);
    expect((await rig.agent().models(rig.place)).length).toBeGreaterThan(1);
    await rig.run(["Noted."], { text: "The word is marmalade", session: "desk" });
    await rig.restart();
    const sessions = await rig.agent().listSessions(rig.place);
    const handle = rig.handles.get("desk", name);
    expect(sessions[0]).toMatchObject({ handle, updatedAt: expect.closeTo(Date.now(), -6) });
    if (name !== "opencode") expect(sessions[0].title).toContain("marmalade");
    rig.handles.set("s1", name, handle);
    await rig.run(["Yes."]);
    expect(rig.model.heard()).toContain("marmalade");
  });

  test.skipIf(name === "opencode")("compacts", async () => {
    const rig = await setUp(name);
    expect(await rig.agent().compact(rig.place)).toBe(false);
    await rig.run(["A long answer about quinces."]);
    await rig.run(["A summary."]);
    rig.model.chat = (request) => rig.model.requests.push(request) && "A summary.";
    expect(await rig.agent().compact(rig.place)).toBe(true);
    await rig.run([]);
    expect(rig.model.heard()).not.toContain("quinces");
    expect(rig.model.heard()).toContain("A summary.");
  });

  test("keeps Roost's key from the agent's commands", async () => {
    const rig = await setUp(name);
    const turn = await rig.use(rig.shell("env"), { access: "full" });
    expect(turn.text).toContain(`HOME=${rig.home}`);
    expect(turn.text).not.toContain("roosts-own-key");
  });
});
