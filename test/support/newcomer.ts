import { existsSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { onTestFinished } from "vitest";
import { packagePath } from "../../src/config/package.ts";
import { put } from "./files.ts";
import { API_KEY, createWorld, ROOST } from "./world.ts";

/**
 * A world whose PATH leads to stand-ins for the service managers, and which keeps away from the keychain.
 * `blank` takes away all that would configure Roost, except for where the simulator and lark-cli are.
 */
export async function createMachine({ blank = false, env = {}, ...more } = {}) {
  const unset = { OPENAI_BASE_URL: "", OPENAI_API_KEY: "", ROOST_MODEL: "", ROOST_WORKSPACE: "" };
  const world = await createWorld({ ...more, env: { ROOST_KEYCHAIN: "off", ...(blank && unset), ...env } });
  const { HOME } = world.env;
  const bin = join(world.folder, "bin");
  for (const folder of [bin, HOME]) mkdirSync(folder, { recursive: true });
  symlinkSync(process.execPath, join(bin, "node"));
  symlinkSync(packagePath("test/support/systemctl.js"), join(bin, "systemctl"));
  const program = (name, script) =>
    put(join(bin, name), `#!/bin/sh\necho "${name} $*" >> "${HOME}/calls"\n${script}\n`, 0o755);
  program("loginctl", "echo Linger=no");
  world.env.PATH = `${bin}:/usr/bin:/bin`;
  if (blank) world.env.FEISHU_DOMAIN = world.feishu.loopback.url;

  const type = (args, { env: moreEnv, ...options } = {}) =>
    execa(process.execPath, [ROOST, ...args], {
      env: { ...world.env, ...moreEnv },
      extendEnv: false,
      reject: false,
      input: "",
      ...options,
    });
  const calls = join(HOME, "calls");
  return {
    ...world,
    bin,
    project: HOME,
    program,
    type,
    modelFlags: [
      "--base-url",
      world.model.url,
      "--model",
      "chat",
      "--api-key-file",
      put(join(HOME, "key"), `${API_KEY}\r\n`),
    ],
    calls: () => (existsSync(calls) ? readFileSync(calls, "utf8").trim().split("\n") : []),
    stopsAtEnd: (...args) => onTestFinished(async () => void (await type(["stop", ...args]))),
  };
}
