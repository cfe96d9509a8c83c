import { mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import sharp from "sharp";
import { onTestFinished } from "vitest";
import { packagePath } from "../../src/config/package.ts";

export const CAT = readFileSync(packagePath("fixtures/pictures/cat.png"));
export const CHART = readFileSync(packagePath("fixtures/pictures/chart.jpg"));
export const EVENT_LINES = readFileSync(packagePath("fixtures/events.ndjson"), "utf8").trim().split("\n");

export function scratch() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "rt-")));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function put(path, content, mode = 0o644) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content, { mode });
  return path;
}

export function filesIn(folder) {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));
}

export function plainPicture(width, height) {
  return sharp({ create: { width, height, channels: 3, background: "teal" } });
}
