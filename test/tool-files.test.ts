// Reading, writing and searching files.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { execaSync } from "execa";
import { expect, test } from "vitest";
import { CAT, put } from "./support/files.ts";
import { setUp } from "./support/toolbox.ts";

test("write, edit, read, list, find and grep", async () => {
  const { use } = setUp();
  await use("write", { path: "src/a.ts", content: "one\ntwo (2)\nthree\n" });
  await use("write", { path: "notes.md", content: "Two 猫" });
  await use("edit", { path: "src/a.ts", old_text: "two (2)", new_text: "two $& $1" });
  expect(await use("read", { path: "src/a.ts", offset: null })).toBe("one\ntwo $& $1\nthree");
  expect(await use("read", { path: "src/a.ts", offset: 2, limit: "1" })).toBe(
    "two $& $1\n[3 lines in all. The next offset is 3.]",
  );
  expect(await use("ls", {})).toBe("notes.md\nsrc/");
  expect(await use("find", { pattern: "*.ts" })).toBe("src/a.ts");
  expect(await use("grep", { pattern: "^two", ignore_case: true })).toBe("notes.md:1: Two 猫\nsrc/a.ts:2: two $& $1");
  expect(await use("grep", { pattern: "e$", glob: "src/**" })).toBe("src/a.ts:1: one\nsrc/a.ts:3: three");
  expect(await use("edit", { path: "src/a.ts", old_text: "o", new_text: "" })).toContain("more than once");
});

test.each(["\r\n", "\r"])(
  "a file with %j line ends reads the same, and keeps its form through an edit",
  async (end) => {
    const { workspace, use } = setUp();
    const file = put(join(workspace, "a.txt"), `\ufeffzero${end}one${end}two${end}`);
    expect(await use("read", { path: "a.txt" })).toBe("zero\none\ntwo");
    expect(await use("grep", { pattern: "^one$" })).toBe("a.txt:2: one");
    await use("edit", { path: "a.txt", old_text: "\none\ntwo", new_text: "\n1\n2" });
    expect(readFileSync(file, "utf8")).toBe(`\ufeffzero${end}1${end}2${end}`);
  },
);

test("an edit takes a passage of any length, but not one that overlaps itself", async () => {
  const { workspace, use } = setUp();
  const long = Array.from({ length: 5000 }, (_, n) => `line ${n}`).join("\n");
  const file = put(join(workspace, "a"), `${long}\n}\n}\n}\n`);
  expect(await use("edit", { path: "a", old_text: "}\n}", new_text: "X" })).toContain("more than once");
  await use("edit", { path: "a", old_text: long, new_text: "X" });
  expect(readFileSync(file, "utf8")).toBe("X\n}\n}\n}\n");
});

test("patterns and globs mean what they do elsewhere", async () => {
  const { workspace, use } = setUp();
  put(join(workspace, "src/deep/a.ts"), "a-b");
  put(join(workspace, "src/b.md"), "你好 a-b");
  put(join(workspace, "long"), `${"x".repeat(900)}NEEDLE${"y".repeat(900)}`);
  expect(await use("grep", { pattern: "\\p{Script=Han}" })).toBe("src/b.md:1: 你好 a-b");
  expect(await use("grep", { pattern: "a\\-b", glob: "!*.ts" })).toBe("src/b.md:1: 你好 a-b");
  expect(await use("grep", { pattern: "NEEDLE" })).toMatch(/^long:1: \[from column 801\] x{100}NEEDLEy+…$/);
  for (const pattern of ["./src/**/*.ts", `${workspace}/src/**/*.ts`, `${workspace}/src/deep/a.ts`])
    expect(await use("find", { pattern })).toBe("src/deep/a.ts");
  expect(await use("find", { pattern: `${workspace}/*` })).toBe("long");
});

test("a search of many files keeps their order, and counts those it cannot read", async () => {
  const { workspace, use } = setUp();
  const names = Array.from({ length: 150 }, (_, n) => `${1000 + n}`);
  for (const name of names) put(join(workspace, name), `\nin ${name}`);
  put(join(workspace, "cat.png"), CAT);
  expect((await use("grep", { pattern: "in" })).split("\n")).toEqual([
    ...names.map((name) => `${name}:2: in ${name}`),
    expect.stringContaining("Not searched: 1 "),
  ]);
});

test("a 24 MB log is searched and read, wherever its blocks end", async () => {
  const { workspace, use } = setUp();
  // An odd length in bytes brings every position of the line to the end of a block.
  put(join(workspace, "log"), `${`${"日志 ".repeat(17)}\r\n`.repeat(200_000)}the end`);
  expect(await use("grep", { pattern: "end|^$" })).toBe("log:200001: the end");
  expect(await use("read", { path: "log", offset: 200_001 })).toBe("the end");
});

test("paging reaches all of a large file, very long lines included", async () => {
  const { workspace, use } = setUp();
  const text = `${"行 line\n".repeat(5000)}${"🐦x".repeat(20_000)}\nend`;
  put(join(workspace, "big"), text);
  let seen = "";
  for (let args = {}; args; ) {
    const [page, note] = (await use("read", { path: "big", ...args })).split("\n[");
    const [, offset, column] = /offset (?:is )?(\d+)(?:, column (\d+))?/.exec(note) ?? [];
    seen += page + (offset && !column ? "\n" : "");
    args = offset && { offset, column };
  }
  expect(seen).toBe(text);
});

test("bad input gets a clear error, and nothing is damaged", async () => {
  const { workspace, use } = setUp();
  const gbk = Buffer.from([0x61, 0xc4, 0xe3]);
  put(join(workspace, "gbk.txt"), gbk);
  put(join(workspace, "slow"), `${"a".repeat(50)}!`);
  execaSync("mkfifo", [join(workspace, "pipe")]);
  expect(await use("edit", { path: "gbk.txt", old_text: "a", new_text: "b" })).toBe("Error: gbk.txt is not UTF-8 text");
  expect(readFileSync(join(workspace, "gbk.txt"))).toEqual(gbk);
  expect(await use("read", { path: "pipe" })).toContain("not a regular file");
  expect(await use("write", { path: "pipe", content: "" })).toContain("not a regular file");
  expect(await use("grep", { pattern: "^(a+)+$" })).toContain("too slow");
  expect(await use("read", {})).toMatch(/^Error: .*path/s);
  expect(await use("bash", {})).toContain('no tool "bash"');
});
