// The rules that the simulator enforces on cards. Other tests prove nothing if these give way.
import { expect, test } from "vitest";
import { DAY, MINUTE } from "../src/core/time.ts";
import { buttonsOf, elementText, isStreaming, textOf } from "../src/simulator/api/content.ts";
import { cardHtml } from "../src/simulator/demo/card.ts";
import { card, markdown, STREAMING, setUp } from "./support/platform.ts";

const plain = (content) => ({ tag: "plain_text", content });

test("an entity is sent once, written in sequence, and expires", async () => {
  const { tenant, send, showEntity } = await setUp();
  const { reference, message, text } = await showEntity();
  const updates = [];
  tenant.on("update", ({ content }) => updates.push(elementText(content, "a")));
  expect((await send(reference)).code).toBe(230099);
  expect(await text("one", { sequence: 1, uuid: "u" })).toBe(0);
  expect(await text("stale", { sequence: 1 })).toBe(300317);
  expect(await text("again", { uuid: "u" })).toBe(200770);
  expect([await text(""), await text("x", {}, "rule"), await text("x", {}, "none")]).toEqual([10002, 300310, 300313]);
  expect(await text("字".repeat(10_000))).toBe(200860);
  await text("<at id=all></at>");
  await text("two");
  expect(updates).toEqual(["one", "<at id=all></at>", "two"]);
  expect(message.mentions).toHaveLength(1);
  tenant.audits = true;
  expect(await text("ann@example.com")).toBe(230028);
  tenant.clockOffsetMs = 14 * DAY + MINUTE;
  expect(await text("late")).toBe(200750);
});

test("streaming closes ten minutes after it was switched on, and can be reopened", async () => {
  const { tenant, showEntity } = await setUp();
  const { message, text, stream, replace } = await showEntity();
  tenant.clockOffsetMs = 9 * MINUTE;
  expect([await stream(true), await text("a")]).toEqual([0, 0]);
  tenant.clockOffsetMs = 10 * MINUTE;
  expect(isStreaming(message.content)).toBe(false);
  expect([await text("b"), await text("b"), await stream(true), await text("b")]).toEqual([200850, 300309, 0, 0]);
  expect([await replace(card([markdown("end", "a")])), await text("c")]).toEqual([0, 300309]);
  expect([await replace(STREAMING), await text("c")]).toEqual([0, 0]);
});

test("a patch overwrites an entity for good; it and a uuid each last only so long", async () => {
  const { feishu, tenant, code, send, showEntity } = await setUp();
  const { message, replace } = await showEntity();
  const patch = ({ id }) => code("PATCH", `im/v1/messages/${id}`, { content: card([markdown("patched")]) });
  expect([await patch(message), await replace(STREAMING)]).toEqual([0, 0]);
  expect(textOf(message.type, message.content)).toBe("patched");
  expect(await patch(feishu.say({ text: "theirs" }))).toBe(230001);

  const sendOnce = async () => (await send(STREAMING, "key")).data.message_id;
  const first = await sendOnce();
  expect(await sendOnce()).toBe(first);
  tenant.clockOffsetMs = 15 * DAY;
  expect(await sendOnce()).not.toBe(first);
  expect(await patch(message)).toBe(230031);
});

test("a card takes ten writes a second, and a message five patches", async () => {
  const { tenant, code, showEntity } = await setUp({});
  const frozen = Date.now();
  tenant.now = () => frozen;
  const { message, text } = await showEntity();
  const countUntilRefused = async (write) => {
    let count = 0;
    while (count < 20 && (await write()) === 0) count++;
    return count;
  };
  expect(await countUntilRefused(() => text("x"))).toBe(10);
  expect(await countUntilRefused(() => code("PATCH", `im/v1/messages/${message.id}`, { content: STREAMING }))).toBe(5);
});

test("a card past a limit is refused by CardKit and as a message; plain text is not markup", async () => {
  const { feishu, send, create } = await setUp();
  const nested = (depth) => (depth === 0 ? markdown("x") : { tag: "collapsible_panel", elements: [nested(depth - 1)] });
  const table = markdown("|a|\n|-|\n|1|");
  for (const [content, code] of [
    [card([]), 300307],
    [JSON.stringify({ elements: [markdown("1.0")] }), 300303],
    [card([markdown("x")], { update_multi: false }), 300302],
    [card(Array(201).fill({ tag: "hr" })), 300305],
    [card([markdown("x", "a"), markdown("y", "a")]), 300301],
    [card([markdown("x", "1a")]), 200220],
    [card([{ tag: "note" }]), 200861],
    [card([nested(6)]), 200220],
    [card([{ tag: "button", text: plain("x".repeat(101)) }]), 200220],
    [card([markdown("```"), table, table, table, table]), 230099],
    [card([markdown("![x](https://example.com/x.png)")]), 200570],
  ]) {
    expect([(await create(content)).code, (await send(content)).code], content).toEqual([code, 230099]);
  }
  const label = "x".repeat(100);
  const go = { tag: "button", text: plain(label), behaviors: [{ type: "callback", value: { tag: "note" } }] };
  await send(card([nested(5), table, table, table, go, { tag: "div", text: plain("![x](y) <at id=all></at>") }]));
  const [message] = feishu.botMessages();
  expect([message.mentions, buttonsOf(message.content)]).toEqual([[], [{ label, value: { tag: "note" } }]]);
  expect(() => feishu.press(message, "Stop")).toThrow('no button "Stop"');
});

test("on the demo page, a card's text stays text", () => {
  const hostile = '<code><img src=x onerror=1 <script> <font color="x" onclick=1> [a](javascript:1) "><b>\n\n<div>';
  const html = cardHtml(
    card([
      markdown(`<font color='grey'>quiet</font> ${hostile}`),
      { tag: "div", text: { ...plain(hostile), text_size: hostile } },
      { tag: "button", text: plain(hostile), behaviors: [{ type: "open_url", default_url: "javascript:1" }] },
      { tag: hostile },
    ]),
  );
  expect(html).toContain('data-colour="grey">quiet</span>');
  expect(new Set(html.match(/(?<=<)\w+/g))).toEqual(new Set(["div", "p", "span"]));
  expect(html).not.toContain('" onclick');
});
