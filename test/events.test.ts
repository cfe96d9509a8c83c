import { expect, test } from "vitest";
import { decideAdmission } from "../src/core/admission.ts";
import { messageEvent } from "../src/lark/cli/event-line.ts";
import { BOT_ID, OWNER_ID } from "../src/simulator/ids.ts";
import { EVENT_LINES } from "./support/files.ts";

const line = (number) => messageEvent.parse(JSON.parse(EVENT_LINES[number - 1]));

test("every message line of the fixture is read, and no other event is", () => {
  expect(EVENT_LINES.map((text) => messageEvent.safeParse(JSON.parse(text)).success)).toEqual(
    EVENT_LINES.map((_, index) => index < 29),
  );
  expect(line(3).text).toBe('第一行 🐦\nif a < b && c > d:\u2028"quoted" \\ end');
  expect(line(15).unreadableKind).toBe("file");
});

test("pictures are found in image and post messages, never in typed text", () => {
  expect(line(14)).toMatchObject({
    text: "[picture 1]",
    pictureKeys: ["img_v3_02aa_865c0c0b-4ab0-e063-e5ca-a3387c1a874g"],
  });
  expect(line(11).pictureKeys).toHaveLength(1);
  expect(line(12).text).toBe("@Roost@all\n- compare **these**\n[picture 1]");
  expect(line(10).pictureKeys).toEqual([]);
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
  expect(decideAdmission(line(number), { ownerId: OWNER_ID, botId: BOT_ID }).verdict).toBe(verdict);
});
