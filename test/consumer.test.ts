import { once } from "node:events";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test, vi } from "vitest";
import { LarkCli } from "../src/lark/cli/program.ts";
import { consume } from "../src/lark/events/consumer.ts";
import { put, scratch } from "./support/files.ts";

function run(script) {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => vi.useRealTimers());
  const child = execa("sh", ["-c", script], { buffer: false, reject: false });
  return { child, ending: consume({ cli: { stream: () => child }, reconnectMs: 45_000 }, "key", () => {}) };
}

test("a consumer that hangs before it is ready is ended, to be started again", async () => {
  const { ending } = run("read line");
  vi.advanceTimersByTime(45_000);
  expect(await ending).toEqual({ kind: "passing", problem: "lark-cli was not ready after 45 s" });
});

test("a consumer that is ready may stay silent", async () => {
  const { child, ending } = run('echo "[event] ready" >&2; read line');
  await once(child.stderr, "data");
  vi.advanceTimersByTime(3_600_000);
  child.stdin.end("\n");
  expect((await ending).problem).toBe("lark-cli ended with exit code 0");
});

test("a check of lark-cli that is killed once is made again", async () => {
  const script = `#!/bin/sh
mkdir "$0$1" && kill -9 $$
echo '{"appId": "cli_1", "version": "1.0.97"}'`;
  const path = put(join(scratch(), "lark-cli"), script);
  chmodSync(path, 0o755);
  const cli = new LarkCli(path, undefined, { PATH: process.env.PATH });
  expect(await cli.inspect()).toMatchObject({ appId: "cli_1", version: "1.0.97" });
});
