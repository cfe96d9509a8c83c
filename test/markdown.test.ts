import fc from "fast-check";
import { Lexer } from "marked";
import { expect, test } from "vitest";
import { renderContent } from "../src/lark/content.ts";
import { neutralise } from "../src/lark/markdown/escape.ts";
import { splitMarkdown } from "../src/lark/markdown/split.ts";
import { checkContent, textOf } from "../src/simulator/api/content.ts";
import { goJson } from "../src/simulator/lark-cli/output.ts";
import { Tenant } from "../src/simulator/tenant.ts";

const split = (markdown) => [...splitMarkdown(markdown)];
const numbered = (count, line) => Array.from({ length: count }, (_, n) => line(n));

test.each([
  ["a <font color=red>b</font> &lt; c", "a &#60;font color=red>b&#60;/font> &#38;lt; c"],
  ["`Vec<T>` and\n\n```html\n<p>&amp; ![a](b)</p>\n```", "`Vec<T>` and\n\n```html\n<p>&amp; ![a](b)</p>\n```"],
  ["- item\n  ```\n  a < b\n  ```\n- c < d", "- item\n  ```\n  a < b\n  ```\n- c &#60; d"],
  ["<at id=all></at> `<AT id=all>`", "&#60;at id=all>&#60;/at> `<\u200bAT id=all>`"],
  ["![chart](https://example.com/a.png)", "[chart](https://example.com/a.png)"],
  ["![chart](./a.png) [b](src/b.ts)", "chart (./a.png) b (src/b.ts)"],
  ["<https://example.com> a@example.com", "https://example.com a@example.com"],
  ["| a<br>b | \\<c |\n|-|-|", "| a<br>b | &#60;c |\n|-|-|"],
  ["| a |\n|-|\n| `x\\|Vec<T>` <b> [c\\|d](e) |", "| a |\n|-|\n| `x\\|Vec<T>` &#60;b> c\\|d (e) |"],
])("%j goes into a card as %j", (markdown, expected) => {
  expect(neutralise(markdown, "card")).toBe(expected);
});

test.each([">", "> ", "- ", "> 1. ", "*", "a *b ", "[", "[a]("])(
  "a run of %j loses no text and hides no tag",
  (unit) => {
    for (const times of [5000, 30_000]) {
      const shown = split(`${unit.repeat(times)} <b>end`).map((piece) => neutralise(piece, "card"));
      expect(shown.at(-1)).toContain("&#60;b>end");
    }
  },
);

test("a fence that must be cut is reopened", () => {
  const lines = numbered(3000, (n) => `  print("第 ${n} 行")`);
  const blocks = split(`Intro\n\n\`\`\`python\n${lines.join("\n")}\n\`\`\`\n\nOutro`).flatMap((piece) =>
    Lexer.lex(piece),
  );
  const code = blocks.filter(({ type }) => type === "code");
  expect(code.length).toBeGreaterThan(2);
  expect(code.every(({ lang, raw }) => lang === "python" && raw.trim().endsWith("```"))).toBe(true);
  expect(code.map(({ text }) => text).join("\n")).toBe(lines.join("\n"));
  expect(blocks.filter(({ type }) => type === "paragraph").map(({ text }) => text)).toEqual(["Intro", "Outro"]);
});

test("a table that must be cut repeats its header", () => {
  const tables = split(`| n | 名称 |\n|---|---|\n${numbered(3000, (n) => `| ${n} | 项目 |`).join("\n")}`).flatMap(
    (piece) => Lexer.lex(piece),
  );
  expect(tables.length).toBeGreaterThan(1);
  expect(tables.map(({ header }) => header[1].text)).toEqual(tables.map(() => "名称"));
  expect(tables.flatMap(({ rows }) => rows.map(([cell]) => cell.text))).toEqual(numbered(3000, String));
});

test("a list is cut between items, and seven tables take three cards", () => {
  const items = numbered(2000, (n) => `${n + 1}. 第一行\n   第二行`);
  const pieces = split(items.join("\n"));
  expect(pieces.length).toBeGreaterThan(1);
  expect(pieces.join("\n")).toBe(items.join("\n"));
  expect(split("|a|\n|-|\n|1|\n\n".repeat(7))).toHaveLength(3);
});

// § marks a place for a numbered word, by which lost or reordered text shows.
const inline = fc.oneof(
  fc.constantFrom(
    "§",
    "**§**",
    "`§ <at id=all>`",
    "![§](a.png)",
    "![§](https://example.com/a.png)",
    "[§](b.ts)",
    "[![§](a)](https://example.com)",
  ),
  fc.constantFrom(
    "<at id=all></at>",
    '<at user_id="all">',
    "<person id=1>",
    "<div>",
    "![a][r]",
    "&#60;",
    '"\\',
    "`",
    "|",
    "![",
    "](",
    "<",
    "\t",
    "\r\n",
    "\u2028",
  ),
  fc.constantFrom("汉字，", "العربية", "हिन्दी", "👩‍👩‍👧", " "),
  fc.string({ unit: "binary", maxLength: 5 }),
);
const line = fc.array(inline, { minLength: 1, maxLength: 8 }).map((parts) => parts.join(" "));
const repeated = (unit, separator) =>
  fc
    .tuple(unit, fc.oneof({ weight: 4, arbitrary: fc.integer({ min: 1, max: 5 }) }, fc.integer({ min: 100, max: 900 })))
    .map(([text, times]) => Array(times).fill(text).join(separator));
const leaf = fc.oneof(
  repeated(line, "\n"),
  repeated(line, " "),
  line.map((text) => `## ${text}`),
  fc.constant("[r]: https://example.com/§"),
  fc
    .tuple(fc.constantFrom("```", "~~~~", "```js"), repeated(line, "\n"), fc.boolean())
    .map(([fence, body, closed]) => `${fence}\n${body}\n${closed ? fence.replace("js", "") : ""}`),
  repeated(
    line.map((text) => `| § | ${text} |`),
    "\n",
  ).map((rows) => `| a | b |\n|---|---|\n${rows}`),
  fc.integer({ min: 1, max: 9 }).map((count) => "| a |\n|---|\n| § |\n\n".repeat(count)),
  repeated(
    line.map((text) => `- ${text}`),
    "\n",
  ),
);
const block = fc.oneof(
  { weight: 3, arbitrary: leaf },
  leaf.map((text) => text.replace(/^/gm, "> ")),
  leaf.map((text) => `1. ${text.replaceAll("\n", "\n   ")}`),
);
const document = fc
  .tuple(fc.array(block, { minLength: 1, maxLength: 6 }), fc.constantFrom("\n\n", "\n"))
  .map(([blocks, gap]) => {
    let count = 0;
    return blocks.join(gap).replaceAll("§", () => `w${count++}w`);
  });

test("any Markdown becomes messages that the platform accepts, with no text lost and no mention", () => {
  const tenant = new Tenant();
  const words = (text) => [...new Set(text.match(/w\d+w/g))];
  const property = fc.property(document, fc.constantFrom("card", "post", "plain"), (markdown, form) => {
    const shown = split(markdown).map((piece) => {
      const { type, content } = renderContent({ kind: "text", view: { markdown: piece }, form }, "key");
      const request = goJson({ content, msg_type: type, receive_id: `oc_${"0".repeat(32)}`, uuid: "0".repeat(50) });
      expect(Buffer.byteLength(request)).toBeLessThanOrEqual(30_000);
      expect(checkContent(tenant, type, content)).toEqual([]);
      return textOf(type, content);
    });
    expect(words(shown.join("\n"))).toEqual(words(markdown));
  });
  fc.assert(property, { seed: Number(process.env.ROOST_TEST_SEED ?? 1), numRuns: 150, endOnFailure: true });
});
