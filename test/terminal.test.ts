import { existsSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import stringWidth from "string-width";
import { expect, test } from "vitest";
import { drawEntry } from "../src/terminal/entries.ts";
import { History } from "../src/terminal/history.ts";
import { charactersOf, fit } from "../src/terminal/layout.ts";
import { Prompt } from "../src/terminal/prompt.ts";
import { Transcript } from "../src/terminal/transcript.ts";
import { put, scratch } from "./support/files.ts";
import { call, question, steps } from "./support/model.ts";
import { createDesk, KEYS, openTerminal } from "./support/terminal.ts";

const unstyled = new Proxy({}, { get: () => (text) => text });
const pageOf = (width) => ({ width, theme: unstyled, language: "en", isUnfolded: true });
const drawn = ({ entries }, width) => entries.flatMap((entry, at) => drawEntry(entry, entries[at - 1], pageOf(width)));

test("a chat in a pseudo-terminal, from the start screen to the command that resumes it", async () => {
  const desk = await createDesk({ alone: true, env: { CI: "true" } });
  const { model } = desk;
  put(join(desk.project, "报告 1.md"), "first line\nsecond line\n");
  put(join(desk.project, "AGENTS.md"), "Be brief.");
  const terminal = openTerminal(desk);
  await terminal.shows(/Context +AGENTS.md\n +Skills +make-skill/);
  terminal.type("/make-", KEYS.tab);
  await terminal.shows("❯ Use the skill make-skill:");
  terminal.type("\x15");
  await terminal.shows(/Roost[\s\S]*Feishu is not set up[\s\S]*chat · .*project$/);

  terminal.type("你好界", KEYS.left, "世", "👍🏽\x7f");
  await terminal.shows("❯ 你好世界\n");
  await expect.poll(terminal.cursorColumn).toBe(8);
  terminal.type("\x05\n", "\x1b[200~/stop\r\tpasted\x1b[201~", " 报", KEYS.tab);
  await terminal.shows("  /stop\n      pasted 报告\\ 1.md");
  const answer = `## Title\n\n${"word ".repeat(25)}end\n\n- **one**\x1b]0;owned\x07\x1b[2J`;
  model.chat = steps(call("read", { path: "报告 1.md" }), {
    pieces: answer.match(/.{1,7}/gs),
    everyMs: 1,
    usage: { prompt_tokens: 16_000, completion_tokens: 0 },
  });
  await terminal.say(
    "",
    /✓ read 报告 1.md · 2 lines\n\n {2}Title\n\n.*word\n.*end\n\n {2}• one\ufffd]0;owned[\s\S]*context 25%/,
  );
  expect(question(model.requests[0])).toBe("你好世界\n/stop\n\tpasted 报告\\ 1.md");
  expect(terminal.raw()).not.toContain("\x1b]0;");
  expect(terminal.raw()).toContain("\x1b[38;5;");
  expect(terminal.text()).not.toContain("second line");
  terminal.type("\x0f");
  await terminal.shows("second line");

  await terminal.resize(160);
  await terminal.shows(/(word ){25}end[\s\S]*\n─{159}\n❯ ?\n─{159}\n/);
  expect(terminal.text().match(/^─+$|Title/gm)).toHaveLength(3);

  const path = join(desk.folder, "outside.txt");
  model.chat = steps(
    call("write", { path, content: "x" }),
    call("ask_user", { question: "Which?", options: ["red", "blue"] }),
    ([, colour]) => ({ deltas: [{ content: `painting it ${colour}` }], ending: "silence" }),
  );
  await terminal.say("go", /outside the workspace[\s\S]*1\. Allow/);
  await terminal.say(KEYS.down, /Which\?[\s\S]*2\. blue/);
  expect(existsSync(path)).toBe(true);
  await terminal.say("2", /painting it blue\n\n.*Working/);
  terminal.type(KEYS.escape);
  await terminal.shows(/painting it blue\n\n {2}Stopped\.\n\n─/);

  terminal.type(KEYS.up);
  await terminal.shows(/─\n❯ go\n─/);
  terminal.type("\x15/mod");
  await terminal.shows(/› \/model +List the models/);
  await terminal.say(`${KEYS.tab}other`, /other · .*project/);
  terminal.type("\x04");
  expect(await terminal.child).toMatchObject({ exitCode: 0 });
  await terminal.shows(/`?other`?\.\n\nResume with: roost --session \w+$/);

  model.chat = (request) => `${request.messages.length} 条消息`;
  const again = openTerminal(desk, ["-r", "--quiet"], { env: { NO_COLOR: "1", FEISHU_LANGUAGE: "zh" } });
  await again.shows(/› 你好世界.*秒/);
  await again.say("", /❯ 你好世界[\s\S]*❯ go/);
  await again.say("继续", /\d\d 条消息[\s\S]*上下文/);
  expect(again.text()).not.toContain("Roost");
  expect(again.raw().replaceAll("\x1b", "ESC")).not.toMatch(/ESC\[[\d;]*m/);
});

test("a terminal moves to a resident that starts after it, and goes on when that is gone", async () => {
  const desk = await createDesk({ api: "https" });
  const terminal = openTerminal(desk, ["--quiet"]);
  await terminal.shows("chat · ");
  await terminal.say("alone", "echo: alone");
  const resident = await desk.run();
  await desk.warm();
  await terminal.say("/remote start", /· shared with Feishu$/);
  desk.feishu.say({ text: "from the phone" });
  await terminal.shows(/\[Feishu] from the phone\n\n {2}echo: from the phone/);
  await desk.settled();
  await resident.kill("SIGKILL").child;
  await terminal.shows("The resident has stopped");
  await terminal.say("still here", "echo: still here");
  expect(desk.model.requests.at(-1).messages).toHaveLength(6);
});

test("neither a stray Enter, a draft begun earlier nor a later session answers a request", () => {
  const transcript = new Transcript();
  const prompt = new Prompt(transcript, new History(join(scratch(), "typed")));
  prompt.press("y", { name: "y" });
  transcript.hear({ type: "request", code: "A", approval: { title: { en: "Run?" }, detail: "rm" } });
  expect(prompt.press("\r", { name: "return" })).toEqual({ do: "say", text: "y", answers: undefined });
  expect(prompt.press("\r", { name: "return" })).toBeUndefined();
  prompt.press("y", { name: "y" });
  expect(prompt.press("\r", { name: "return" })).toMatchObject({ answers: "A" });
  // `/new` leaves a stored request behind.
  transcript.hear({ type: "state", session: "next" });
  prompt.press("y", { name: "y" });
  expect(prompt.press("\r", { name: "return" })).toEqual({ do: "say", text: "y", answers: undefined });
});

test("a long run of spaces is cut to one line at once", () => {
  expect(fit(`a \n b${" ".repeat(1_000_000)}c`, 5)).toBe("a b …");
});

test("a long text keeps its characters whole", () => {
  const characters = Array(200).fill(["a", "👍🏽", "🇨🇳", "e\u0301", "\r\n", "👩‍👩‍👧"]).flat();
  expect(charactersOf(characters.join(""))).toEqual(characters);
});

test("whatever is said, and however it is cut up, it fits the width and holds no control character", () => {
  const pieces = [
    "\x1b[2J",
    "\x9b",
    "\r",
    "\u202e",
    "&#27;",
    "\t",
    "\n",
    "\n\n",
    "\n- ",
    "\n1. ",
    "\n> ",
    "\n```\n",
    "**",
  ];
  const words = ["中文没有空格也要换行", "word ", "👍🏽", "[a](b)", "`", "\n\n|a|b|\n|-|-|\n|", "|"];
  const text = fc.array(fc.constantFrom(...pieces, ...words), { maxLength: 20 });
  const fits = fc.property(text, fc.integer({ min: 40, max: 80 }), (deltas, width) => {
    const [whole, transcript] = [deltas.join(""), new Transcript()];
    for (const delta of [...deltas, "gone\n\ngone\n\ngone"]) transcript.hear({ type: "text", delta });
    transcript.hear({ type: "retract", length: 16 });
    transcript.hear({ type: "tool", callId: "1", name: whole, subject: whole, output: whole, status: "done" });
    transcript.hear({
      type: "view",
      view: { title: whole, markdown: whole, footer: whole, buttons: [{ command: whole }] },
    });
    transcript.hear({ type: "request", code: "A", approval: { title: { en: whole }, detail: whole } });
    transcript.hear({ type: "message", text: whole });
    for (const line of drawn(transcript, width)) {
      expect(line).not.toMatch(/[\p{Cc}\u202e]|gone/u);
      expect(stringWidth(line)).toBeLessThanOrEqual(width);
    }
  });
  fc.assert(fits, { seed: 8, numRuns: 100 });
});
