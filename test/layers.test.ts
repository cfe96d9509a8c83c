import { readFileSync } from "node:fs";
import { dirname, relative, resolve, sep } from "node:path";
import { expect, test } from "vitest";
import { packagePath } from "../src/config/package.ts";
import { filesIn } from "./support/files.ts";

const SOURCE = packagePath("src");
const folderOf = (path) => relative(SOURCE, path).split(sep)[0];

function importsOf(file) {
  return [...readFileSync(file, "utf8").matchAll(/(?:from |import\(?\s*)"([^"]+)"/g)].map(([, name]) => name);
}

test("imports point only downwards, in the order of docs/architecture.md", () => {
  const page = readFileSync(packagePath("docs/architecture.md"), "utf8");
  const rows = page.match(/^\| `\w+\/`.*?\|/gm).map((cell) => cell.match(/\w+/g));
  const levelOf = (folder) => (folder === "main.ts" ? -1 : rows.findIndex((row) => row.includes(folder)));
  const files = filesIn(SOURCE).filter((file) => /\.tsx?$/.test(file));
  expect(files.map(folderOf).filter((folder) => folder !== "main.ts" && levelOf(folder) < 0)).toEqual([]);

  const upwards = files.flatMap((file) =>
    importsOf(file)
      .filter((name) => name.startsWith(".") && /\.tsx?$/.test(name))
      .map((name) => folderOf(resolve(dirname(file), name)))
      .filter((target) => target !== folderOf(file) && levelOf(target) <= levelOf(folderOf(file)))
      .map((target) => `${relative(SOURCE, file)} → ${target}`),
  );
  expect(upwards).toEqual([]);
});

test("core does no I/O", () => {
  const names = filesIn(packagePath("src/core")).flatMap(importsOf);
  expect(names.filter((name) => /^node:(fs|net|https?|child_process|dns)/.test(name))).toEqual([]);
});
