import { existsSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { packagePath } from "../src/config/package.ts";
import { OWNER_ID } from "../src/simulator/ids.ts";
import { EVENT_LINES, put } from "./support/files.ts";
import { call, question, steps } from "./support/model.ts";
import { API_KEY, createWorld, failing, ROOST } from "./support/world.ts";

const STRANGER = "ou_3ce7696872adf022666ad636d6ac92a0";

/** Puts a shell script in front of the stand-in. */
function wrapCli(world, script, path = join(world.folder, "wrapper")) {
  world.env.LARK_CLI = put(path, `#!/bin/sh\n${script}\nexec "${world.env.LARK_CLI}" "$@"\n`, 0o755);
}

function isAlive(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

test("runs from source", async () => {
  const { run, ask } = await createWorld();
  await run(["--import", "tsx/esm", packagePath("src/main.ts"), "run"]);
  expect(await ask("hi")).toBe("echo: hi");
});

test("strangers and unaddressed group talk get silence; status lists the refusal", async () => {
  const world = await createWorld();
  await world.run();
  const chatId = world.feishu.tenant.addChat({ type: "group" }).id;
  world.feishu.say({ text: "let me in", from: STRANGER });
  world.feishu.say({ text: "me too", from: STRANGER, chatId, mentionsBot: true });
  world.feishu.tenant.scopes.add("im:message.group_msg");
  world.feishu.say({ text: "@Roost only typed", chatId });
  await world.ask("mine");
  await world.settled();
  expect(world.replies()).toEqual(["echo: mine"]);
  expect(world.model.requests).toHaveLength(1);
  expect((await world.status()).refusals).toHaveLength(2);
  expect((await world.roost("status")).stdout).toMatch(new RegExp(`Refused +${STRANGER}.*not invited`));
});

test("ROOST_OWNER takes the owner's place", async () => {
  const world = await createWorld({ env: { ROOST_OWNER: STRANGER } });
  await world.run();
  world.feishu.say({ text: "the app's owner" });
  await world.ask({ text: "the named one", from: STRANGER });
  await world.settled();
  expect(world.replies()).toEqual(["echo: the named one"]);
});

test("while the owner is unknown nobody is answered, status says why, and the owner's message is kept", async () => {
  const world = await createWorld();
  world.feishu.gateway.faults = failing("application", { kind: "error", code: 99991672, message: "scope missing" });
  const resident = await world.run();
  world.feishu.say({ text: "stranger", from: STRANGER });
  world.feishu.say({ text: "owner" });
  await expect.poll(world.status).toMatchObject({ queue: { held: 2 }, owner: { problem: expect.any(String) } });
  expect((await world.roost("status")).stdout).toMatch(/unknown, so nobody is answered: scope missing.*ROOST_OWNER/);
  expect(world.model.requests).toEqual([]);

  await resident.kill("SIGTERM");
  world.env.ROOST_OWNER = OWNER_ID;
  await world.run();
  await world.settled();
  expect(world.replies()).toEqual(["echo: owner"]);
});

test("a redelivered message is answered once, also after a restart", async () => {
  const world = await createWorld();
  const resident = await world.run();
  const message = world.feishu.say({ text: "once" });
  world.feishu.deliver(message);
  await world.repliesWhen(1);
  await resident.kill("SIGTERM");
  await world.run();
  world.feishu.deliver(message);
  await world.ask("next");
  expect(world.replies()).toEqual(["echo: once", "echo: next"]);
});

test("broken and oversized lines are logged and skipped", async () => {
  const world = await createWorld();
  const junk = ["{broken", "null", "42", '{"type":"im.message.receive_v1"}', `"${"x".repeat(9_000_000)}"`];
  const lines = put(
    join(world.folder, "lines"),
    `${[...junk, EVENT_LINES[0].replaceAll(/"179\d{10}"/g, `"${Date.now()}"`)].join("\r\n")}\n`,
  );
  wrapCli(world, `[ "$3" = im.message.receive_v1 ] && cat "${lines}"`);
  const resident = await world.run();
  expect(await world.repliesWhen(1)).toEqual(["echo: What is on my calendar tomorrow?"]);
  expect(resident.log.match(/skipped an event line/g)).toHaveLength(junk.length);
  expect(resident.log).not.toContain("restarting");
});

test("the consumer is restarted after any exit, and SIGTERM drains and leaves no child", async () => {
  const world = await createWorld();
  const pids = join(world.folder, "pids");
  const consumers = () => readFileSync(pids, "utf8").trim().split("\n").map(Number);
  wrapCli(world, `[ "$3" = im.message.receive_v1 ] && echo $$ >> "${pids}"`);
  const resident = await world.run();
  for (const [count, signal] of [
    [2, "SIGTERM"],
    [3, "SIGKILL"],
  ]) {
    process.kill(consumers().at(-1), signal);
    await expect.poll(() => resident.log.match(/info +listening/g).length).toBe(count);
  }
  expect(resident.log).toMatch(/exit code 0.*SIGKILL/s);

  world.model.chat = async (request) => {
    await expect.poll(() => resident.log).toContain("stopped");
    return `late ${question(request)}`;
  };
  world.feishu.say({ text: "1" });
  world.feishu.say({ text: "2", thread: true });
  await expect.poll(() => resident.log.match(/accepted/g)?.length).toBe(2);
  expect((await resident.kill("SIGTERM")).exitCode).toBe(0);
  expect(world.replies().sort()).toEqual(["late 1", "late 2"]);
  expect(consumers().filter(isAlive)).toEqual([]);
});

test("a turn that outlasts the drain is answered after the next start", async () => {
  const world = await createWorld({ config: { drainSeconds: 0 } });
  world.model.chat = () => ({ deltas: [{ content: "half" }], ending: "silence" });
  const resident = await world.run();
  world.feishu.say({ text: "slow" });
  await expect.poll(() => world.model.requests).toHaveLength(1);
  expect((await resident.kill("SIGTERM")).exitCode).toBe(0);
  world.model.chat = () => "whole";
  await world.run();
  expect(await world.repliesWhen(1)).toEqual(["whole"]);
  expect(world.model.requests[1].messages.slice(1)).toEqual([{ role: "user", content: "slow" }]);
});

test("one resident per profile, by a lock that dies with its process", async () => {
  const world = await createWorld({ env: { ROOST_PROFILE: "p".repeat(120) } });
  const first = await world.run();
  expect(await world.roost("run")).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("already running") });
  await first.kill("SIGKILL");
  expect(await world.status()).toMatchObject({ running: false });
  await world.run();
  expect(await world.ask("hi")).toBe("echo: hi");
});

test("the binary behind the npm shim is spawned, without Roost's key or another host's variables", async () => {
  const world = await createWorld({ env: { OPENCLAW_HOME: "/elsewhere", LARKSUITE_CLI_STAND_IN_VERSION: "1.0.97" } });
  const [installed, seen] = [join(world.folder, "cli"), join(world.folder, "seen")];
  wrapCli(world, `{ env; echo "$@"; } >> "${seen}"`, join(installed, "bin/lark-cli"));
  mkdirSync(join(world.folder, "path"));
  symlinkSync(
    put(join(installed, "scripts/run.js"), "#!/bin/sh\nexit 9\n", 0o755),
    join(world.folder, "path/lark-cli"),
  );
  Object.assign(world.env, { LARK_CLI: undefined, PATH: `${join(world.folder, "path")}:${process.env.PATH}` });
  await world.run();
  expect(await world.ask("confidential")).toBe("echo: confidential");
  expect(readFileSync(seen, "utf8")).toContain("--content=- ");
  expect(readFileSync(seen, "utf8")).not.toMatch(new RegExp(`${API_KEY}|OPENCLAW|confidential`));
});

test("the key is masked in answers, files, tool results and the log", async () => {
  const world = await createWorld();
  put(join(world.workspace, ".env"), `KEY=${API_KEY}`);
  const leak = {
    calls: [
      ["read", { path: ".env" }],
      ["feishu_send_file", { path: ".env" }],
    ],
  };
  world.model.chat = steps(leak, { status: 401, message: `bad key ${API_KEY}` });
  await world.run();
  world.feishu.say({ text: "leak" });
  expect(await world.repliesWhen(3)).toEqual([
    "Not finished.",
    "[file]",
    expect.stringMatching(/refused the API key.*bad key \[secret\]/),
  ]);
  expect(world.uploads()[0].bytes.toString()).toBe("KEY=[secret]");
  expect(JSON.stringify(world.model.requests)).not.toContain(API_KEY);
  expect((await world.roost("logs")).stdout).toContain("bad key [secret]");
});

test("a refused upload reaches both the model and the user", async () => {
  const world = await createWorld();
  put(join(world.workspace, "a.txt"), "a");
  world.feishu.gateway.faults = failing("upload-file", { kind: "error", code: 99991672, message: "needs im:resource" });
  world.model.chat = steps(call("feishu_send_file", { path: "a.txt" }), ([result]) => result);
  await world.run();
  world.feishu.say({ text: "send it" });
  expect(await world.repliesWhen(2)).toEqual([
    expect.stringMatching(/^Error: Feishu refused it/),
    expect.stringMatching(/could not deliver `a\.txt`: needs im:resource/),
  ]);
});

test("a kind of message that Roost cannot read gets a short reply, in the brand's language", async () => {
  const { run, ask } = await createWorld({ env: { FEISHU_LANGUAGE: "" } });
  await run();
  expect(await ask({ raw: { type: "sticker", content: {} } })).toMatch(/读不了.*表情包/);
});

test("logs -f shows new lines", async () => {
  const world = await createWorld();
  await world.run();
  const follower = world.spawn([ROOST, "logs", "-f"]);
  let shown = "";
  follower.child.stdout.on("data", (chunk) => {
    shown += chunk;
  });
  await expect.poll(() => shown).toContain("listening");
  const { id } = world.feishu.say({ text: "hi" });
  await expect.poll(() => shown).toContain(`answered message="${id}"`);
});

test("start says why it is not listening, and the resident then recovers unaided", async () => {
  const world = await createWorld();
  onTestFinished(() => world.roost("stop").then(() => undefined));
  world.feishu.events.foreignConnections = 1;
  expect(await world.roost("start")).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("another event bus"),
  });
  world.feishu.events.foreignConnections = 0;
  await expect.poll(world.status).toMatchObject({ connection: { state: "listening" } });

  world.env.ROOST_ACCESS = "everything";
  expect((await world.roost("restart")).exitCode).toBe(1);
  expect(await world.ask("still there?")).toBe("echo: still there?");
});

test.each([
  [{ LARK_CLI: "/no/such/lark-cli" }, /Cannot find.*npm install -g @larksuite\/cli/],
  [{ LARKSUITE_CLI_STAND_IN_VERSION: "1.0.9" }, /1\.0\.9 is too old.*1\.0\.89/],
  [{ LARKSUITE_CLI_CONFIG_DIR: "/no/such/folder" }, /no app configured.*lark-cli config init/],
  [{ ROOST_LARK_PROFILE: "other" }, /no usable profile "other"/],
  [{ ROOST_MODEL: "" }, /No model is set.*ROOST_MODEL/],
  [{ OPENAI_API_KEY: undefined }, /No model key.*OPENAI_API_KEY/],
  [{ FEISHU_IMG_RETENTION_DAYS: "soon" }, /FEISHU_IMG_RETENTION_DAYS must be a number/],
  [{ FEISHU_APP_ID: "cli_other" }, /cli_other, but lark-cli listens as.*ROOST_LARK_PROFILE/],
  [{ ROOST_WORKSPACE: "~" }, /too broad.*ROOST_WORKSPACE/],
  [{ ROOST_HOME: "/dev/null/state" }, /Cannot create.*ROOST_HOME/],
])("%o gets one line with the cause and the fix", async (env, expected) => {
  const world = await createWorld({ env });
  for (const { exitCode, stderr } of await Promise.all([world.roost("run"), world.roost("start")])) {
    expect(exitCode).toBe(1);
    expect(stderr.split("\n")).toEqual([expect.stringMatching(expected)]);
  }
  expect(existsSync(world.profile.database)).toBe(false);
});
