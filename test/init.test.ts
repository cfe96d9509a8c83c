import { existsSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { loadSettings } from "../src/config/load.ts";
import { setUpAgent } from "../src/setup/agent.ts";
import { setUpApp } from "../src/setup/app.ts";
import { registerApp } from "../src/setup/registration.ts";
import { Wizard } from "../src/setup/wizard.ts";
import { APP, OWNER_ID } from "../src/simulator/ids.ts";
import { sendJson, serveOnLoopback } from "../src/simulator/loopback.ts";
import { filesIn, put, scratch } from "./support/files.ts";
import { REAL_CLI, startSimulator, withEachCli } from "./support/lark-cli.ts";
import { createMachine } from "./support/newcomer.ts";
import { KEYS, openTerminal } from "./support/terminal.ts";
import { API_KEY } from "./support/world.ts";

const LINK = /https:\/\/open\.feishu\.cn\/page\/launcher\?user_code=\w{8}/;

async function blankMachine(cli = "stand-in") {
  const machine = await createMachine({ blank: true, cli });
  const cliConfig = join(machine.env.LARKSUITE_CLI_CONFIG_DIR, "config.json");
  const larkCli = (args, input = "") =>
    execa(machine.env.LARK_CLI, args, { env: machine.env, extendEnv: false, input });
  machine.feishu.accounts.pollSeconds = cli === "real" ? 1 : 0.05;
  return { ...machine, cliConfig, larkCli, saved: () => loadSettings(machine.profile.config, {}) };
}

withEachCli("set-up", (cli) => {
  test("the first run leads from a QR code to the first answer, in a terminal", async () => {
    const machine = await blankMachine(cli);
    const { feishu, model, profile } = machine;
    rmSync(machine.cliConfig);
    machine.program("codex", "echo codex-cli 0.99.0");
    const terminal = openTerminal(machine, ["run"]);
    const enterModel = async () => {
      await terminal.shows(/◆ +Which model provider/);
      await terminal.say(KEYS.up, /◆ +Its base URL/);
      await terminal.say(model.url, /◆ +Your API key/);
      await terminal.say(API_KEY, /◆ +Which model\?/);
    };

    await terminal.shows(/● Create a new one/);
    await terminal.say("", LINK);
    expect(terminal.text()).toMatch(/(.*[▀▄█]{2}.*\n){15}/);
    feishu.accounts.scan(LINK.exec(terminal.text())[0]);
    await terminal.shows(/○ Roost's built-in agent/);
    expect(terminal.text()).toContain("Codex (0.99.0");
    terminal.type(KEYS.up, KEYS.enter);

    const { chat } = model;
    model.chat = () => ({ status: 401, message: `bad key ${API_KEY}` });
    await enterModel();
    await terminal.say("", /does not work.*refused the API key/);
    model.chat = chat;
    await enterModel();
    await terminal.say("", /● Directly, over HTTPS \(quicker/);
    await terminal.say("", /Log in as yourself/);
    await terminal.say("", /sent you a greeting/);

    expect(machine.replies()).toEqual([expect.stringContaining("I am your Roost bot")]);
    expect(await machine.ask("hello")).toBe("echo: hello");
    expect(machine.saved()).toMatchObject({
      api: "https",
      owner: OWNER_ID,
      app: { id: APP.id, secret: APP.secret },
      lark: { profile: "roost-default" },
      model: { name: "chat", apiKey: API_KEY },
    });
    const holders = filesIn(profile.home).filter((file) =>
      [API_KEY, APP.secret].some((secret) => readFileSync(file).includes(secret)),
    );
    expect(holders).toEqual([join(profile.folder, "secrets.json")]);
    expect(statSync(holders[0]).mode & 0o777).toBe(0o600);
    for (const secret of [API_KEY, APP.secret]) expect(terminal.raw()).not.toContain(secret);
    terminal.type("\x03");
    expect((await terminal.child).exitCode).toBe(0);
  });

  test("flags answer every question, lark-cli's other profiles stay as they are, and a second run changes nothing", async () => {
    const machine = await blankMachine(cli);
    const { larkCli, cliConfig, feishu, profile } = machine;
    rmSync(cliConfig);
    await larkCli(
      ["profile", "add", "--name=roost-default", "--app-id=cli_mine", "--app-secret-stdin"],
      "my-own-secret\n",
    );
    const before = JSON.parse(readFileSync(cliConfig, "utf8"));
    const stored = () =>
      filesIn(machine.env.HOME)
        .filter((file) => /cli_mine|master\.key/.test(file))
        .map((file) => readFileSync(file, "hex"));
    const storedBefore = stored();
    if (cli === "real" && process.platform === "linux") expect(storedBefore).toHaveLength(2);

    const flags = [
      "--app-id",
      APP.id,
      "--app-secret-file",
      "-",
      ...machine.modelFlags,
      "--reasoning",
      "high",
      "--login",
    ];
    const first = machine.type(["init", ...flags], { input: APP.secret });
    first.stdout.on("data", (chunk) => LINK.test(chunk) && feishu.accounts.scan(LINK.exec(chunk)[0]));
    expect(await first).toMatchObject({ exitCode: 0, stdout: expect.stringContaining("You are logged in.") });
    expect(machine.model.requests).toMatchObject([{ model: "chat", reasoning_effort: "high" }]);
    expect(machine.replies()).toEqual([expect.stringContaining("once you have run: roost start")]);
    expect(machine.saved()).toMatchObject({ api: "lark-cli", lark: { profile: `roost-${APP.id}` } });

    const after = JSON.parse(readFileSync(cliConfig, "utf8"));
    expect({ ...after, apps: after.apps.slice(0, -1) }).toEqual(before);
    expect(stored()).toEqual(storedBefore);
    expect(JSON.parse((await larkCli(["profile", "list"])).stdout)).toMatchObject([
      { name: "roost-default", appId: "cli_mine", brand: "feishu", active: true },
      { name: `roost-${APP.id}`, appId: APP.id, active: false },
    ]);

    const files = () => [cliConfig, ...filesIn(profile.folder)].map((file) => readFileSync(file, "utf8"));
    const written = files();
    const [again, other, twice] = await Promise.all([
      machine.type(["init", ...flags, "--no-greet"], { input: APP.secret }),
      machine.type(["init", "--model", "other"]),
      larkCli(["profile", "add", "--name=x", `--app-id=${APP.id}`, "--app-secret-stdin"], "s\n").catch(
        (error) => error,
      ),
    ]);
    expect(again).toMatchObject({ exitCode: 0, stdout: expect.stringContaining("logged in as yourself too") });
    expect(other.stderr).toMatch(/--model differs.*--force/);
    expect(twice).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("failed_precondition") });
    expect(files()).toEqual(written);
  });
});

test("it installs lark-cli, uses its profile and a coding agent, and names a missing scope", async () => {
  const machine = await blankMachine();
  machine.program("npm", `/bin/ln -s "${machine.env.LARK_CLI}" "${machine.bin}/lark-cli"`);
  machine.program("claude", "echo '2.1.0 (Claude Code)'");
  machine.feishu.tenant.scopes.delete("im:message:send_as_bot");
  const env = { LARK_CLI: "", PATH: machine.bin };
  const flags = ["init", "--lark-profile", APP.id, "--agent", "claude"];

  expect((await machine.type(flags, { env })).stderr).toMatch(/not installed.*Answer with --install-lark-cli/);
  expect(machine.calls()).toEqual([]);
  expect(await machine.type([...flags, "--install-lark-cli"], { env })).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining(`scope-apply?clientID=${APP.id}&scopes=im%3Amessage%3Asend_as_bot`),
  });
  expect(machine.calls()[0]).toBe("npm install -g @larksuite/cli");
  expect(machine.saved()).toMatchObject({ agent: "claude", app: { id: APP.id }, lark: { profile: APP.id } });
  expect((await machine.type([...flags, "--profile", "second"], { env })).stderr).toContain(
    'belongs to the profile "default"',
  );
});

test("a wrong secret is saved nowhere, and the shell's key goes to no other server", async () => {
  const machine = await blankMachine();
  const [wrong, foreign] = await Promise.all([
    machine.type(["init", "--app-id", "cli_other", "--app-secret-file", put(join(machine.folder, "s"), "wrong")]),
    machine.type(
      ["init", "--profile", "b", "--lark-profile", APP.id, "--base-url", machine.model.url, "--model", "chat"],
      {
        env: { OPENAI_API_KEY: "sk-for-openai", OPENAI_BASE_URL: "http://127.0.0.1:9/v1" },
      },
    ),
  ]);
  expect(wrong.stderr).toContain("refused the app's id or secret");
  expect(existsSync(machine.profile.folder)).toBe(false);
  expect(readFileSync(machine.cliConfig, "utf8")).not.toContain("cli_other");
  expect(foreign.stderr).toContain("Answer with --api-key-file");
  expect(machine.model.requests).toEqual([]);
});

function wizardOver(config, answers, env) {
  const wizard = new Wizard({ yes: true, ...answers }, { ROOST_HOME: scratch(), ROOST_KEYCHAIN: "off", ...env });
  put(wizard.profile.config, JSON.stringify(config));
  return wizard;
}
const twoApps = { list: async () => ["a", "b"].map((name) => ({ name, appId: `cli_${name}`, brand: "lark" })) };

test("the shell's variables are not saved over the profile's app or model", async () => {
  const config = { app: { id: "cli_a" }, model: { name: "mine", baseUrl: "http://127.0.0.1:9/v1", apiKey: "k" } };
  const wizard = wizardOver(config, { reasoning: "high" }, { FEISHU_APP_ID: "cli_b", ROOST_MODEL: "other" });
  await expect(setUpApp(wizard, twoApps)).rejects.toThrow(/FEISHU_APP_ID.*app\.id.*--force/);
  await expect(setUpAgent(wizard)).rejects.toThrow(/ROOST_MODEL.*model\.name.*--force/);
  expect(JSON.parse(readFileSync(wizard.profile.config, "utf8"))).toEqual(config);
});

test("another lark-cli profile brings its own domain, and drops the old app's owner and secret", async () => {
  const config = { lark: { profile: "a" }, owner: "ou_old", app: { secret: "old" } };
  const wizard = wizardOver(config, { larkProfile: "b", force: true });
  await setUpApp(wizard, twoApps);
  expect([wizard.settings.app, wizard.settings.owner]).toEqual([{ id: "cli_b", domain: "lark" }, undefined]);
});

test.skipIf(!REAL_CLI)("the real lark-cli can register an app with the simulator too", async () => {
  const { larkCli, feishu, cliConfig } = await blankMachine("real");
  rmSync(cliConfig);
  const registering = larkCli(["config", "init", "--new", "--name=scanned"]);
  registering.stderr.on("data", (chunk) => {
    const code = /user_code=(\w{8})/.exec(chunk)?.[1];
    if (code) feishu.accounts.scan(`https://open.feishu.cn/page/launcher?user_code=${code}`);
  });
  expect(JSON.parse((await registering).stdout)).toMatchObject({ appId: APP.id, brand: "feishu" });
});

test.each([
  ["access_denied", /declined/],
  ["expired_token", /expired/],
])("registration ends plainly on %s", async (outcome, expected) => {
  const { accounts, loopback } = await startSimulator();
  const hosts = { feishu: loopback.url, lark: loopback.url };
  await expect(
    registerApp(
      (url) => accounts.scan(url, outcome),
      hosts,
      async () => {},
    ),
  ).rejects.toThrow(expected);
});

test("registration slows down when told to, outlasts a lost poll, and follows a Lark user to Lark's host", async () => {
  const serve = async (...replies) => {
    const server = await serveOnLoopback((_, response) => {
      const reply = replies.shift();
      return reply ? sendJson(response, reply.error ? 400 : 200, reply) : void response.destroy();
    });
    onTestFinished(() => server.close());
    return server.url;
  };
  const begun = { device_code: "d", verification_uri_complete: "https://example.com/", interval: 2, expire_in: 60 };
  const hosts = {
    feishu: await serve(begun, { error: "slow_down" }, undefined, { user_info: { tenant_brand: "lark" } }),
    lark: await serve({ client_id: "cli_l", client_secret: "s", user_info: { open_id: "ou_l" } }),
  };
  const waits = [];
  expect(await registerApp(String, hosts, async (ms) => waits.push(ms))).toEqual({
    id: "cli_l",
    secret: "s",
    brand: "lark",
    ownerId: "ou_l",
  });
  expect(waits).toEqual([2000, 7000, 7000, 7000]);
});
