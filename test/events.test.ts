import { expect, test } from "vitest";
import { settingsSchema } from "../src/config/settings.ts";
import { decideAdmission } from "../src/core/admission.ts";
import { withoutLeadingMention } from "../src/core/mentions.ts";
import { messageEvent, pressEvent } from "../src/lark/cli/event-line.ts";
import { BOT_ID, OWNER_ID } from "../src/simulator/ids.ts";
import { EVENT_LINES } from "./support/files.ts";

const line = (number) => messageEvent.parse(JSON.parse(EVENT_LINES[number - 1]));

const raw = (number) => JSON.parse(EVENT_LINES[number - 1]);

test("every message line of the fixture is read, and no other event is", () => {
  expect(EVENT_LINES.map((text) => messageEvent.safeParse(JSON.parse(text)).success)).toEqual(
    EVENT_LINES.map((_, index) => index < 29),
  );
});

test.each([
  [1, "What is on my calendar tomorrow?"],
  [3, '第一行 🐦\nif a < b && c > d:\u2028"quoted" \\ end'],
  [4, "@Roost ask @陈小禾 for the launch date"],
  [5, "@all standup moved to 10:30, @Roost is only typed here"],
  [10, raw(10).content],
  [11, expect.stringMatching(/^Crash report\n@Roost see .*\n\[picture 1\]\n.*\[video 2\]$/s), ["picture", "video"]],
  [12, "@Roost@all\n- compare **these**\n[picture 1]", ["picture"]],
  [13, "Please review both\n[file 1]\n[file 2]", ["file plan.pdf", "file costs.csv"]],
  [14, "[picture 1]", ["picture"]],
  [15, "[file 1]", ['file 预算 "final" v2.xlsx']],
  [17, "[voice 1]", ["voice"]],
  [18, "[video 1] [picture 2]", ["video demo.mp4", "picture video cover"]],
  [21, expect.stringMatching(/Deploy finished.*\n@Roost version \*\*4.2\*\* is live/)],
  [24, "[Location: Harbour Library]"],
  [25, expect.stringContaining("Design & review\n2026-09-22 16:30:00")],
  [26, expect.stringContaining("Send the minutes\nDue: 2026-09-23")],
  [27, expect.stringContaining("Lunch?\n• Noodles")],
])("line %i gives its text and resources", (number, text, resources = []) => {
  expect(line(number).text).toEqual(text);
  expect(line(number).resources.map(({ kind, name = "" }) => `${kind} ${name}`.trim())).toEqual(resources);
  for (const { key, messageId } of line(number).resources) {
    expect(raw(number).content).toContain(key);
    expect(messageId).toBe(raw(number).message_id);
  }
});

test("each line is flagged for what it is", () => {
  const withFlag = (flag) => Array.from({ length: 29 }, (_, index) => index + 1).filter((number) => line(number)[flag]);
  expect(withFlag("isIncomplete")).toEqual([11, 12, 13, 20]);
  expect(withFlag("isSecondHand")).toEqual([20, 21, 22, 23, 24, 25, 26, 27]);
  expect(withFlag("unreadableKind")).toEqual([16, 19, 28, 29]);
  expect(withFlag("quotedId")).toEqual([6]);
  expect(line(6)).toMatchObject({ quotedId: line(5).id, threadId: undefined });

  const changed = (number, fields) => messageEvent.parse({ ...raw(number), ...fields });
  expect(changed(21, { content: "[interactive card]" }).isIncomplete).toBe(true);
  expect(changed(4, { mentions: Array(10).fill(raw(4).mentions[1]) }).isIncomplete).toBe(true);
  expect(changed(1, { message_type: "hologram" }).unreadableKind).toBe("hologram");
});

test("a press needs a command, and its time may be in either unit", () => {
  expect(EVENT_LINES.some((text) => pressEvent.safeParse(JSON.parse(text)).success)).toBe(false);
  for (const timestamp of ["1790000210350", "1790000210350999"])
    expect(pressEvent.parse({ ...raw(30), timestamp, action_value: '{"command":"/stop"}' })).toEqual({
      id: raw(30).event_id,
      senderId: OWNER_ID,
      chatId: raw(30).chat_id,
      cardMessageId: raw(30).message_id,
      sentAt: 1790000210350,
      command: "/stop",
    });
});

test.each([
  ["@My Bot (v2) /new", "/new"],
  [" @My Bot (v2)/model x", "/model x"],
  ["@My Bot (v2) fan /new", "@My Bot (v2) fan /new"],
  ["ask @My Bot (v2)", "ask @My Bot (v2)"],
])("without its leading mention, %j is %j", (text, expected) => {
  const mentions = [
    { id: BOT_ID, name: "My Bot (v2)" },
    { id: OWNER_ID, name: "My Bot (v2) fan" },
  ];
  expect(withoutLeadingMention(text, mentions, BOT_ID)).toBe(expected);
  expect(withoutLeadingMention(text, [], BOT_ID)).toBe(text);
});

test("an id that could name another folder is refused", () => {
  expect(messageEvent.safeParse({ ...JSON.parse(EVENT_LINES[0]), chat_id: "../x" }).success).toBe(false);
});

test.each([
  [1, "accept"],
  [3, "refuse"],
  [5, "ignore"],
  [7, "accept"],
  [8, "ignore"],
  [9, "ignore"],
])("line %i: %s", (number, verdict) => {
  const { groups } = settingsSchema.parse({});
  const role = line(number).senderId === OWNER_ID ? "owner" : undefined;
  expect(decideAdmission(line(number), { ownerId: OWNER_ID, botId: BOT_ID, groups, role }).verdict).toBe(verdict);
});
