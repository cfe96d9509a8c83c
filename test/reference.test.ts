import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { packagePath } from "../src/config/package.ts";
import { filesIn } from "./support/files.ts";
import { createWorld } from "./support/world.ts";

// `npm test -- -u` rewrites the table.
test("docs/chat.md lists the commands as /help does", async () => {
  const world = await createWorld({ api: "https" });
  await world.run();
  const rows = (await world.ask("/help")).split(/^\*\*For /m).flatMap((section) => {
    const who = /^[^*]+/.exec(section)?.[0];
    return [...section.matchAll(/^- (`.+`) — (.+)$/gm)].map(
      ([, usage, summary]) => `| ${usage.replaceAll("|", "\\|")} | ${who} | ${summary} |\n`,
    );
  });
  const page = packagePath("docs/chat.md");
  const table = /(?<=\| Command \| Who \| What it does \|\n\|---\|---\|---\|\n)(\|.*\n)*/;
  expect(rows.length).toBeGreaterThan(20);
  expect(readFileSync(page, "utf8")).toMatch(table);
  await expect(readFileSync(page, "utf8").replace(table, () => rows.join(""))).toMatchFileSnapshot(page);
});

test("every link between the pages leads somewhere", () => {
  const pages = [...filesIn(packagePath("docs")), packagePath("README.md"), packagePath("README.zh-CN.md")].filter(
    (file) => file.endsWith(".md"),
  );
  const broken = pages.flatMap((page) =>
    [
      ...readFileSync(page, "utf8")
        .replace(/`[^`\n]*`/g, "")
        .matchAll(/\]\((?!https?:|#)([^)#]+)/g),
    ].flatMap(([, target]) => (existsSync(join(dirname(page), target)) ? [] : [`${page}: ${target}`])),
  );
  expect(broken).toEqual([]);
});
