// Terminals beside a resident, and attached to it.
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { packagePath } from "../src/config/package.ts";
import { OWNER_ID } from "../src/simulator/ids.ts";
import { messageText } from "../src/simulator/model/server.ts";
import { put } from "./support/files.ts";
import { call, question, steps } from "./support/model.ts";
import { sessionOf, sit } from "./support/seat.ts";
import { createDesk } from "./support/terminal.ts";
import { API_KEY, failing, gate, ROOST } from "./support/world.ts";

/** A piece of each library's code, by which it can be found in the bundle. */
const LIBRARY_MARKS = {
  ink: "ink-root",
  react: "react.transitional.element",
  "yoga-layout": "calculateLayout",
  chalk: "ansi256ToAnsi",
  "wrap-ansi": "wordWrap",
  "string-width": "ambiguousIsNarrow",
};

test("terminals run side by side, and a resident that starts leaves their turns alone", async () => {
  const desk = await createDesk({ api: "https" });
  desk.feishu.gateway.faults = failing("application", { kind: "error", code: 99991672, message: "scope missing" });
  const held = gate();
  desk.model.chat = async (request) => (question(request) === "quick" ? "at once" : held.then(() => "at last"));
  const [slow, quick] = await Promise.all([sit(desk), sit(desk)]);
  const killed = desk.cli(["-p", "doomed"]);
  const answer = slow.say("slow");
  expect(await quick.say("quick")).toBe("at once");
  const { session } = slow.last("state");
  await expect(quick.api.open({ folder: desk.project, session })).rejects.toThrow("open in another terminal");
  await expect.poll(() => desk.model.requests).toHaveLength(3);
  killed.kill("SIGKILL");

  await desk.run();
  await expect.poll(desk.status).toMatchObject({ owner: { problem: expect.anything() }, queue: { running: 1 } });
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
