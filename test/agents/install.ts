import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";

const folder = join(import.meta.dirname, "programs");
export const PROGRAMS = join(folder, "node_modules/.bin");

/** Installs the pinned programs, unless they are there already. */
export default async function install() {
  const pins = readFileSync(join(folder, "package.json"), "utf8");
  const stamp = join(folder, "node_modules/.pins");
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === pins) return;
  const npm = (...args) => execa("npm", [...args, "--prefix", folder, "--loglevel=error"], { stdio: "inherit" });
  await npm("install", "--ignore-scripts", "--no-package-lock", "--no-audit", "--no-fund");
  // These three put their binary in place with a script.
  await npm("rebuild", "--ignore-scripts=false", "node", "@anthropic-ai/claude-code", "opencode-ai");
  writeFileSync(stamp, pins);
}
