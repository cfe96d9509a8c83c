import { execa } from "execa";
import { expect, onTestFinished } from "vitest";
import { readFailure } from "../../src/lark/cli/failure.ts";
import { scratch } from "./files.ts";
import { cliEnvironment, startSimulator } from "./lark-cli.ts";

export const CONSUME = ["event", "consume", "im.message.receive_v1", "--as=bot"];

export const card = (elements, more) => ({ schema: "2.0", ...more, body: { elements } });

/** A simulator, and ways to run the stand-in or the real program against it. */
export async function setUp(cli) {
  const cwd = scratch();
  const feishu = await startSimulator();
  const env = await cliEnvironment(cli, feishu, cwd);
  const spawn = (args, more = {}, input = undefined) =>
    execa(env.LARK_CLI, args, { env: { ...env, ...more }, extendEnv: false, reject: false, cwd, input });
  const ok = async (...args) => {
    const result = await spawn(args);
    expect(result.exitCode, result.stderr).toBe(0);
    return JSON.parse(result.stdout);
  };
  const failure = async (args, more) => {
    const { exitCode, stderr } = await spawn(args, more);
    const { type, subtype, code } = readFailure(stderr);
    return [exitCode, type, subtype, code];
  };
  /** Resolves to the call's data, or to the platform's code. */
  const api = async (method, path, data, params = {}) => {
    const args = ["api", method, `/open-apis/${path}`, "--as=bot", `--params=${JSON.stringify(params)}`];
    const { failed, stdout, stderr } = await spawn(data ? [...args, "--data=-"] : args, {}, JSON.stringify(data));
    return failed ? readFailure(stderr).code : JSON.parse(stdout).data;
  };
  const listen = async (args = CONSUME) => {
    const consumer = spawn(args);
    onTestFinished(() => void consumer.kill());
    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"]) {
      consumer[name].setEncoding("utf8").on("data", (chunk) => {
        output[name] += chunk;
      });
    }
    await expect.poll(() => output.stderr).toContain(`[event] ready event_key=${args[2]}`);
    await expect.poll(() => feishu.events.connected).toBe(1);
    const lineAfter = async (act) => {
      output.stdout = "";
      const message = act();
      await expect.poll(() => output.stdout).toContain("\n");
      return { message, line: JSON.parse(output.stdout) };
    };
    return { consumer, output, lineAfter, next: (utterance) => lineAfter(() => feishu.say(utterance)) };
  };
  return { cwd, feishu, spawn, ok, failure, api, listen };
}
