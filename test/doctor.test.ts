import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { execa } from "execa";
import { expect, test } from "vitest";
import { findProfile } from "../src/config/profile.ts";
import { settingsSchema } from "../src/config/settings.ts";
import { checkAgents } from "../src/doctor/agents.ts";
import { checkLarkCli } from "../src/doctor/lark-cli.ts";
import { checkDisk, checkNode } from "../src/doctor/machine.ts";
import { troubleInService } from "../src/doctor/service.ts";
import { textOf } from "../src/simulator/api/content.ts";
import { APP } from "../src/simulator/ids.ts";
import { put, scratch } from "./support/files.ts";
import { withEachCli } from "./support/lark-cli.ts";
import { createMachine } from "./support/newcomer.ts";
import { API_KEY, ROOST } from "./support/world.ts";

async function examine(machine, env, ...flags) {
  const { stdout, exitCode } = await machine.type(["doctor", "--json", ...flags], { env });
  const { findings } = JSON.parse(stdout);
  return {
    exitCode,
    findings,
    of: (check, state) => findings.find((one) => one.check === check && one.state === state),
  };
}

withEachCli("doctor", (cli) => {
  test("each fault is named with its fix, and none hides another", async () => {
    const machine = await createMachine({
      cli,
      config: { agent: "codex", agents: { codex: "/no/codex" }, groups: { policy: "open" } },
    });
    const { tenant, events } = machine.feishu;
    tenant.scopes.delete("cardkit:card:write");
    tenant.scopes.delete("im:message:send_as_bot");
    tenant.scopes.add("im:message");
    tenant.subscribesCallbacks = false;
    events.foreignConnections = 1;
    machine.model.chat = () => ({ status: 401, message: `bad key ${API_KEY}` });

    const { exitCode, findings, of } = await examine(machine);
    expect(exitCode).toBe(1);
    expect(findings.filter(({ state, fix }) => state !== "ok" && !fix)).toEqual([]);
    expect(findings.filter(({ text }) => text.startsWith("Cannot check"))).toEqual([]);
    expect(findings.filter(({ check, state }) => check === "scopes" && state !== "ok")).toMatchObject([
      {
        state: "warn",
        link: `https://open.feishu.cn/page/scope-apply?clientID=${APP.id}&scopes=cardkit%3Acard%3Awrite`,
      },
      { state: "warn", fix: expect.stringContaining("im:message.group_msg") },
    ]);
    const addons = new URL(of("callbacks", "warn").link).searchParams.get("addons");
    expect(JSON.parse(gunzipSync(Buffer.from(addons, "base64url")))).toEqual({
      callbacks: { items: ["card.action.trigger"] },
    });
    expect(of("events", "ok").text).toContain("subscribed to messages");
    expect(of("comments", "off").fix).toMatch(/config set app\.secret.*config set events socket/);
    expect(of("connection", "fail").fix).toContain("Stop the other program");
    expect(of("models", "fail").text).toMatch(/refused the API key.*bad key \[secret\]/);
    expect(of("agents", "fail").fix).toContain("npm install -g @openai/codex");
  });

  test.skipIf(cli !== "real")("the command that it gives for lark-cli's stale secret cures it", async () => {
    const machine = await createMachine({ cli, env: { ROOST_LARK_PROFILE: APP.id } });
    const file = join(machine.env.LARKSUITE_CLI_CONFIG_DIR, "config.json");
    const other = { name: "other", appId: "cli_other", appSecret: "x", brand: "lark", users: [] };
    put(file, JSON.stringify({ apps: [other, { appId: APP.id, appSecret: "stale", brand: "feishu", users: [] }] }));
    symlinkSync(machine.env.LARK_CLI, join(machine.bin, "lark-cli"));
    const [, command] = /`(.*)`/.exec((await examine(machine, {}, "--essentials")).of("credentials", "fail").fix);
    await execa("sh", ["-c", command], { env: machine.env, extendEnv: false, input: `${APP.secret}\n` });
    expect((await examine(machine, {}, "--essentials")).exitCode).toBe(0);
    expect(JSON.parse(readFileSync(file, "utf8")).apps[0]).toEqual(other);
  });
});

test("a wrong secret, a missing lark-cli and a bad file each get their own fix", async () => {
  const machine = await createMachine({ api: "https" });
  put(findProfile({ ...machine.env, ROOST_PROFILE: "bad" }).config, '{"modle": {}}');
  const alone = { LARK_CLI: "/no/lark-cli", ROOST_EVENTS: "socket", FEISHU_APP_ID: APP.id };
  const faults = [{ FEISHU_APP_SECRET: "stale-secret" }, { LARK_CLI: "/no/lark-cli" }, { ROOST_PROFILE: "bad" }];
  const [socket, secret, cli, file] = await Promise.all([
    examine(machine, alone),
    ...faults.map((env) => examine(machine, env, "--essentials")),
  ]);
  expect(["scopes", "events", "callbacks", "connection"].filter((check) => !socket.of(check, "ok"))).toEqual([]);
  expect(socket.of("comments", "warn").fix).toContain("Add the event `drive.notice.comment_add_v1`");
  expect(secret.of("credentials", "fail")).toMatchObject({
    fix: expect.stringContaining("roost config set app.secret"),
    link: `https://open.feishu.cn/app/${APP.id}`,
  });
  expect(cli.of("lark-cli", "fail").text).toContain("npm install -g @larksuite/cli");
  expect(cli.of("models", "ok")).toBeDefined();
  expect([socket.exitCode, socket.of("lark-cli", "warn").text]).toEqual([
    0,
    expect.stringContaining("Without lark-cli"),
  ]);
  expect(file.of("settings", "fail").text).toContain('unknown setting "modle"');
});

test("/doctor reports in the chat's language, and one id follows a message to its receipt", async () => {
  const machine = await createMachine({ api: "https", env: { FEISHU_LANGUAGE: "zh" } });
  await machine.run();
  const { id } = machine.feishu.say({ text: "/doctor" });
  const card = await machine.card("诊断");
  const report = textOf(card.type, card.content);
  expect(report).toMatch(/没有其他程序连接这个应用.*正在接收消息/s);
  expect(report).not.toContain("✗");

  await machine.settled();
  const lines = readFileSync(join(machine.profile.logs, "roost.log"), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(lines.filter(({ message }) => message === id)).toMatchObject([
    { msg: "accepted" },
    { msg: "answered" },
    { msg: "sent", receipt: card.id },
  ]);
});

test("a service whose Node or Roost has gone with an upgrade is noticed", async () => {
  const service = { script: ROOST, userHome: scratch(), env: { PATH: "/no/v20.1.0/bin" } };
  expect(await troubleInService(service, {})).toEqual([expect.stringMatching(/does not run.*ENOENT/)]);
  expect(await troubleInService({ ...service, script: "/no/roost.js" }, {})).toEqual(["/no/roost.js is gone."]);
});

test.each([
  ["claude", `echo '{"loggedIn": false}'; exit 1`, ["claude auth login"]],
  ["claude", `echo '{"loggedIn": true}'`, []],
  ["codex", "echo Not logged in >&2; exit 1", ["codex login"]],
])("the login of %s is read from: %s", async (agent, script, commands) => {
  const program = put(join(scratch(), agent), `#!/bin/sh\n[ $1 = --version ] && exit\n${script}\n`, 0o755);
  const agents = { claude: "/no/claude", codex: "/no/codex", pi: "/no/pi", [agent]: program };
  const findings = await checkAgents(settingsSchema.parse({ agent, agents }), findProfile({ ROOST_HOME: scratch() }));
  expect(findings.flatMap(({ fix }) => fix?.en.split("`")[1] ?? [])).toEqual(commands);
});

test("a socket that would look for a Lark app on Feishu is a fault", async () => {
  const { env, profile } = await createMachine();
  const app = { appId: APP.id, appSecret: APP.secret, brand: "lark", users: [] };
  put(join(env.LARKSUITE_CLI_CONFIG_DIR, "config.json"), JSON.stringify({ apps: [app] }));
  const settings = settingsSchema.parse({ events: "socket", app: { id: APP.id }, lark: { cli: env.LARK_CLI } });
  const { finding } = await checkLarkCli(profile, settings, env);
  expect(finding).toMatchObject({ state: "fail", fix: { en: "Run `roost config set app.domain lark`." } });
});

test("an old Node and a full disk are faults", () => {
  expect(["20.9.0", "20.19.0", "24.0.0"].map((version) => checkNode(version).state)).toEqual(["fail", "ok", "ok"]);
  expect([10, 100, 5000].map((free) => checkDisk({ folder: "/" }, free).state)).toEqual(["fail", "warn", "ok"]);
});
