#!/usr/bin/env node
// Stands in for `systemctl --user`. It records each call, and runs what a unit's text says, with that environment alone.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const { HOME } = process.env;
const args = process.argv.slice(2);
const [, verb] = args;
const unitName = args.at(-1);
const pidFile = join(HOME, `${unitName}.pid`);

if (verb !== "supervise") appendFileSync(join(HOME, "calls"), `systemctl ${args.join(" ")}\n`);
if (verb === "show") console.log(existsSync(pidFile) ? "running" : "dead");
if (verb === "start" && !existsSync(pidFile)) {
  const child = spawn(process.execPath, [process.argv[1], "--user", "supervise", unitName], {
    detached: true,
    stdio: "ignore",
  });
  writeFileSync(pidFile, String(child.pid));
  child.unref();
}
if (verb === "stop" && existsSync(pidFile)) {
  process.kill(Number(readFileSync(pidFile, "utf8")));
  while (existsSync(pidFile)) await sleep(20);
}
if (verb === "supervise") await supervise();

async function supervise() {
  let child;
  let isStopping = false;
  process.on("exit", () => rmSync(pidFile, { force: true }));
  process.on("SIGTERM", () => {
    isStopping = true;
    child.kill();
  });
  const unit = readFileSync(join(HOME, ".config/systemd/user", unitName), "utf8");
  const words = (key) =>
    [...unit.matchAll(new RegExp(`^${key}=(.*)`, "gm"))]
      .flatMap(([, line]) => line.match(/"(?:[^"\\]|\\.)*"|\S+/g))
      .map((word) => (word.startsWith('"') ? JSON.parse(word) : word).replaceAll("%%", "%"));
  const env = { HOME, ...Object.fromEntries(words("Environment").map((pair) => pair.split(/=(.*)/s, 2))) };
  const [program, ...rest] = words("ExecStart");
  do {
    child = spawn(program, rest, { env, cwd: HOME, stdio: "ignore" });
    await once(child, "exit");
  } while (!isStopping && words("Restart")[0] === "always");
}
