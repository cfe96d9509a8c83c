// What all coding agents share. The real programs are tested by `npm run test:agents`.
import { once } from "node:events";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { execa } from "execa";
import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { Output } from "../src/agents/external/output.ts";
import { decideAction } from "../src/agents/external/permissions.ts";
import { Pool } from "../src/agents/external/pool.ts";
import { packagePath } from "../src/config/package.ts";
import { EMPTY_RUN, foldRun } from "../src/core/run.ts";
import { shellLine } from "../src/processes/shell.ts";
import { longSleep, makeFolders, memoryHandles, openAgents, processesWith, startTurn } from "./agents/turns.ts";
import { CAT, put } from "./support/files.ts";

function setUp({ command = [process.execPath, packagePath("test/agents/plain-agent.js")], ...options } = {}) {
  const { workspace, attachments } = makeFolders();
  const agents = openAgents({
    acp: { plain: { command } },
    env: { PATH: process.env.PATH },
    handles: memoryHandles(),
    ...options,
  });
  const start = (text, more) => startTurn(agents.get("plain"), text, { workspace, attachments, ...more });
  const describeAgent = async (more) => JSON.parse((await start("describe", more).done).text);
  return { agents, attachments, start, describeAgent };
}

const isRunning = (pid) => processesWith("plain-agent").some((found) => found.pid === pid);

describe("a coding agent", () => {
  test("stays warm, but is never handed to another access level or person", async () => {
    const { describeAgent } = setUp();
    const first = await describeAgent({ access: "full" });
    expect((await describeAgent({ access: "full" })).pid).toBe(first.pid);
    const second = await describeAgent();
    expect(isRunning(first.pid)).toBe(false);
    await describeAgent({ starter: { id: "ou_admin", role: "admin" } });
    expect(isRunning(second.pid)).toBe(false);
  });

  test("gets the user's keys and none of Roost's", async () => {
    const theirs = { ANTHROPIC_API_KEY: "shared", GH_TOKEN: "theirs" };
    const own = { OPENAI_API_KEY: "shared", OPENAI_BASE_URL: "url", FEISHU_APP_SECRET: "app", COPY: "shared" };
    const { env } = await setUp({ env: { ...theirs, ...own }, ownSecrets: ["shared"] }).describeAgent();
    expect(env).toMatchObject(theirs);
    expect(Object.keys(own).filter((name) => name in env)).toEqual([]);
  });

  test("reaches Roost's tools only with its token, and only during a turn", async () => {
    const { agents, start } = setUp();
    const turn = start("wait");
    await expect.poll(() => turn.text).not.toBe("");
    const [
      {
        url,
        headers: [{ name, value }],
      },
    ] = JSON.parse(turn.text).servers;
    const client = new Client({ name: "test", version: "1" });
    await client.connect(
      new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: { [name]: value } } }),
    );
    onTestFinished(() => client.close());
    const send = () => client.callTool({ name: "feishu_send", arguments: { text: "hi" } });

    const names = (await client.listTools()).tools.map((tool) => tool.name);
    expect(names).toEqual(expect.arrayContaining(["feishu_send", "feishu_send_file", "ask_user"]));
    expect(names.filter((tool) => ["read", "write", "bash"].includes(tool))).toEqual([]);
    expect(await client.callTool({ name: "bash", arguments: { command: "true" } })).toMatchObject({ isError: true });
    expect(await send()).toMatchObject({ isError: false });
    expect((await fetch(url, { method: "POST", headers: { [name]: "Bearer wrong" } })).status).toBe(401);

    process.kill(JSON.parse(turn.text).pid, "SIGUSR2");
    await turn.done;
    expect(await send()).toMatchObject({ isError: true });
    await agents.release("s1");
    await expect(send()).rejects.toMatchObject({ code: 401 });
    expect(turn.sent).toEqual(["hi"]);
  });

  test("says what it cannot do, and what it says after its turn is delivered", async () => {
    const late = [];
    const { start, attachments } = setUp({ onLateOutput: (...output) => late.push(output) });
    const turn = await start("later", { access: "read-only", pictures: [put(join(attachments, "cat.png"), CAT)] }).done;
    expect(turn.notices.map(({ en }) => en)).toEqual([
      expect.stringContaining("no read-only mode"),
      expect.stringContaining("cannot look at pictures"),
    ]);
    await expect.poll(() => late).toEqual([["s1", "Done at last."]]);
    expect((await start("ramble", { access: "read-only" }).done).end.reason.en).toContain("max_tokens");
  });

  test("that crashes ends its turn with its last words, and the next message works", async () => {
    const { start } = setUp();
    const crashed = await start("crash").done;
    process.kill(Number(crashed.text));
    expect(crashed.end.reason.en).toBe("plain exited with status 3.\nout of cheese");
    expect(await start("hello").done).toMatchObject({
      end: { outcome: "completed" },
      notices: [{ en: expect.stringContaining("context is gone") }],
    });
  });

  test.each([
    [["no-such-agent"], "could not be started"],
    [["sh", "-c", "echo not JSON; echo Please log in >&2; exit 1"], "status 1.\nPlease log in"],
  ])("that does not start says why: %j", async (command, reason) => {
    const turn = await setUp({ command }).start("hello").done;
    expect(turn).toMatchObject({ hasActed: false, end: { reason: { en: expect.stringContaining(reason) } } });
  });

  test("is stopped together with the process groups that it started", async () => {
    const command = longSleep();
    const turn = setUp().start(`run ${command}`);
    await expect.poll(() => processesWith(command)).toHaveLength(1);
    turn.stop();
    expect((await turn.done).end.outcome).toBe("stopped");
    expect(processesWith(command)).toEqual([]);
  });

  test("leaves nothing running when Roost is killed, not even an orphan", async () => {
    const command = longSleep();
    const orphan = `require("child_process").spawn("sh", ["-c", process.env.COMMAND], { detached: true }).unref(); process.exit()`;
    const script = `import { spawnTree } from ${JSON.stringify(packagePath("src/processes/spawn.ts"))};
      await spawnTree(process.execPath, ["-e", ${JSON.stringify(orphan)}], {}).child;
      console.log("orphaned"); setInterval(() => {}, 1000);`;
    const roost = execa(process.execPath, ["--import=tsx", "--input-type=module", "-e", script], {
      env: { COMMAND: `exec ${command}` },
      reject: false,
    });
    onTestFinished(() => void roost.kill("SIGKILL"));
    await once(roost.stdout, "data");
    await expect.poll(() => processesWith(command)).toHaveLength(1);
    roost.kill("SIGKILL");
    await expect.poll(() => processesWith(command)).toEqual([]);
  });
});

describe("the pool", () => {
  function poolOf(limit, idleMs = 60_000) {
    const pool = new Pool(limit, idleMs);
    onTestFinished(() => pool.close());
    const running = new Set();
    const use = (key, work = async () => {}, signal = new AbortController().signal) => {
      const create = () => running.add(key) && { isAlive: true, stop: async () => running.delete(key) };
      return pool.use({ key, signal, fits: () => true, create }, work);
    };
    return { running, use };
  }

  test("makes room by stopping the least recently used process", async () => {
    const { running, use } = poolOf(2);
    for (const key of ["a", "b", "a", "c"]) await use(key);
    expect([...running]).toEqual(["a", "c"]);
  });

  test("makes a turn wait while all are busy, unless it is stopped", async () => {
    const { running, use } = poolOf(1);
    let finish = () => {};
    const busy = use("a", () => new Promise((resolve) => (finish = resolve)));
    const waiting = use("b");
    await expect(use("c", undefined, AbortSignal.timeout(10))).rejects.toThrow();
    expect([...running]).toEqual(["a"]);
    finish();
    await Promise.all([busy, waiting]);
    expect([...running]).toEqual(["b"]);
  });

  test("stops an idle process", async () => {
    const { running, use } = poolOf(1, 10);
    await use("a");
    await expect.poll(() => running.size).toBe(0);
  });
});

describe("permissions", () => {
  const decide = (action, rules) =>
    decideAction(action, {
      home: "/h",
      rules: {
        access: "workspace",
        folders: ["/h/w"],
        attachments: "/h/.roost/mine",
        approved: [],
        secretStores: ["/h/.ssh", "/h/.roost"],
        forbiddenPrograms: ["/opt/feishu"],
        ...rules,
      },
    }).verdict;

  test.each([
    ["lark-cli im +messages-send", "refuse"],
    ["cd x && A=1 sudo /usr/bin/roost stop", "refuse"],
    ["/bin/bash -lc 'npx lark-cli'", "refuse"],
    ["echo $(/opt/feishu)", "refuse"],
    ["cat ~/.ssh/id", "refuse"],
    ['cat "$HOME/w/../.roost/config.json"', "refuse"],
    ["cat /h/.roost/mine/notes.txt", "ask"],
    ["grep -r lark-cli roost", "ask"],
  ])("%s: %s", (command, verdict) => {
    expect(decide({ kind: "command", command })).toBe(verdict);
    expect(decide({ kind: "command", command }, { access: "full" })).toBe("allow");
  });

  test("a command without a sandbox is refused to a member and at read-only", () => {
    const command = { kind: "command", command: "ls" };
    expect([decide(command, { isMember: true }), decide(command, { access: "read-only" })]).toEqual([
      "refuse",
      "refuse",
    ]);
    expect(decide({ ...command, isSandboxed: true })).toBe("allow");
  });

  test.each([
    ["write", ["/h/w/a", "/h/w/b"], "allow"],
    ["write", ["/h/w/a", "/h/w/.git/config"], "ask"],
    ["write", ["/h/other", "/h/.ssh/id"], "refuse"],
    ["write", [], "ask"],
    ["read", ["/h/.roost/mine/a"], "allow"],
    ["read", ["/h"], "refuse"],
  ])("%s %j: %s", (kind, paths, verdict) => {
    expect(decide({ kind, paths })).toBe(verdict);
  });
});

test("a message that is asked for again appears once", () => {
  let view = EMPTY_RUN;
  const output = new Output(() => {});
  output.listen((event) => (view = foldRun(view, event)));
  for (const [delta, isBroken] of [["One."], ["Tw", true], ["Two."]]) {
    output.beginMessage();
    output.emit({ type: "text", delta });
    if (isBroken) output.retractMessage();
  }
  expect(view.text).toBe("One.\n\nTwo.");
});

test("words reach a shell unchanged", async () => {
  const words = [...fc.sample(fc.string(), { seed: 1, numRuns: 200 }), "a\nb", "$(true)", "~", "飞书"];
  const { stdout } = await execa("sh", { input: shellLine(["printf", "%s\\0", ...words]) });
  expect(stdout.split("\0").slice(0, -1)).toEqual(words);
});
