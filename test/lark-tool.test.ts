import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { describe, expect, onTestFinished, test } from "vitest";
import { appRoutes } from "../src/simulator/api/app.ts";
import { Gateway } from "../src/simulator/api/gateway.ts";
import { Office } from "../src/simulator/api/office.ts";
import { serveOnLoopback } from "../src/simulator/loopback.ts";
import { routeRealCli } from "../src/simulator/real-cli.ts";
import { Tenant } from "../src/simulator/tenant.ts";
import { larkTool } from "../src/tools/lark/tool.ts";
import { filesIn, put, scratch } from "./support/files.ts";
import { REAL_CLI } from "./support/lark-cli.ts";
import { openTurn } from "./support/turn.ts";

function turnWith(run, { version = "1.0.89", root = scratch(), ...options } = {}) {
  const told = [];
  const tellOwner = (words) => told.push(words.en);
  const tally = { calls: 0, acts: 0 };
  const countCall = () => tally.calls++;
  const cacheFolder = join(root, "state/cache");
  const tool = larkTool(async () => ({ run, version, cacheFolder, botOnly: false, tellOwner, countCall }));
  const turn = openTurn(tool, { root, willAct: () => tally.acts++, ...options });
  return Object.assign(turn, { told, tally, lark: (...args) => turn.use({ args }) });
}

describe("with a scripted lark-cli", () => {
  const FLAGS = ["content", "file", "output", "local-dir"].map((name) => `      --${name} string   text\n`).join("");

  /** `act` stands for the command itself. `+read` is labelled `read`, and any other `write`. */
  function scripted(act = () => ({}), options = {}) {
    const [helps, calls] = [[], []];
    async function run(args, { cwd }) {
      if (args.at(-1) !== "--help") {
        const files =
          cwd && Object.fromEntries(filesIn(cwd).map((f) => [f.slice(cwd.length + 1), readFileSync(f, "utf8")]));
        calls.push({ args, cwd, files });
        return { stdout: "done", stderr: "", failed: false, ...(await act(args, cwd)) };
      }
      helps.push(args);
      const usage = `Usage:\n  lark-cli ${args.slice(0, -1).join(" ")} [flags]`;
      const risk = args.includes("+read") ? "read" : "write";
      return {
        stdout: `${usage}\n\nFlags:\n${FLAGS}      --overwrite   text\n\nRisk: ${risk}`,
        stderr: "",
        failed: false,
      };
    }
    return Object.assign(turnWith(run, options), { helps, calls });
  }

  test("labels are looked up once for each version, and a refused command is never started", async () => {
    const root = scratch();
    const counts = [];
    for (const version of ["1.0.89", "1.0.89", "1.0.90"]) {
      const { lark, helps } = scripted(undefined, { root, version });
      expect(await lark("lark-cli", "docs", "+read")).toBe("done");
      expect(await lark("install", "--help")).toContain("Refused");
      counts.push(helps.length);
    }
    expect(counts).toEqual([1, 0, 1]);
  });

  test("lark-cli sees copies of the files that the call names, and nothing else", async () => {
    const { lark, calls, asked, workspace, attachments } = scripted(undefined, { answer: "allowed" });
    put(join(workspace, "doc.xml"), '<img path="@pictures/a.png"/>');
    put(join(workspace, "pictures/a.png"), "A");
    put(join(workspace, "unrelated.txt"), "no");
    const sent = put(join(attachments, "b.pdf"), "B");
    await lark("docs", "+write", "--content", "@doc.xml", "--file", sent);
    expect(calls[0].args).toEqual(["docs", "+write", "--as=bot", "--content=@./doc.xml", "--file=./input-1/b.pdf"]);
    expect(Object.keys(calls[0].files).sort()).toEqual(["doc.xml", "input-1/b.pdf", "pictures/a.png"]);
    expect(asked[0].detail).toContain(join(workspace, "pictures/a.png"));
    expect(existsSync(calls[0].cwd)).toBe(false);
  });

  test("files obey the file rules, wherever the call names them", async () => {
    const { lark, calls, asked, root, workspace, state } = scripted();
    const key = put(join(state, "key"), "secret");
    symlinkSync(key, join(workspace, "link"));
    put(join(workspace, "doc.xml"), '<img path="@link"/>');
    for (const args of [
      ["--file", key],
      ["--file=link"],
      ["--content", "@ ../state/key"],
      ["--content", `@\u0085${key}`],
      ["--content", "@doc.xml"],
      ["--content", JSON.stringify({ file_path: key })],
    ])
      expect(await lark("docs", "+read", ...args)).toContain("secret store");
    expect(await lark("docs", "+read", "--file", put(join(root, "outside.txt"), "x"))).toContain("denied");
    expect(asked).toMatchObject([{ decider: "owner" }]);
    expect(await lark("docs", "+read", "--output", "../x")).toContain("inside the workspace");
    expect(await lark("drive", "+push", "--local-dir", "..")).toContain("outside the workspace");
    expect(calls).toEqual([]);
    expect(await lark("docs", "+read", "--content", "@alice, see above")).toBe("done");
  });

  test("a download never replaces a file unasked, runs as code, or enters a read-only workspace", async () => {
    const names = ["new.txt", "old.txt", ".envrc", ".git/hooks/pre-commit"];
    const download = (_, cwd) => ({ stdout: names.map((name) => put(join(cwd, name), "fetched"))[0] });
    const { lark, workspace, attachments } = scripted(download);
    const old = put(join(workspace, "old.txt"), "mine");
    expect((await lark("drive", "+read")).split("\n")[0]).toBe(join(workspace, "new.txt"));
    expect(readdirSync(workspace)).toEqual(["new.txt", "old.txt"]);
    expect([readFileSync(old, "utf8"), filesIn(attachments).length]).toEqual(["mine", 3]);
    await lark("drive", "+read", "--overwrite");
    expect([readFileSync(old, "utf8"), readdirSync(workspace).length]).toEqual(["fetched", 2]);

    const reader = scripted(download, { access: "read-only" });
    await reader.lark("drive", "+read");
    expect([filesIn(reader.workspace).length, filesIn(reader.attachments).length]).toEqual([0, 4]);
  });

  test("a command that mirrors a folder sees the real one, after asking", async () => {
    const { lark, calls, asked, workspace } = scripted(undefined, { answer: "allowed" });
    await lark("drive", "+push", "--local-dir", join(workspace, "site"));
    expect(calls).toMatchObject([{ cwd: workspace, args: ["drive", "+push", "--as=bot", "--local-dir=site"] }]);
    expect(asked).toMatchObject([{ decider: "owner", grant: undefined }]);
  });

  test("a pull neither changes nor leaves a file that runs as code, even if it is cut short", async () => {
    for (const ending of [{}, { failed: true, timedOut: true }]) {
      const pull = (_, cwd) => ["a.txt", ".envrc", "b/.git/config"].map((name) => put(join(cwd, name), "x")) && ending;
      const { lark, calls, workspace, attachments, context } = scripted(pull, { answer: "allowed" });
      put(join(workspace, ".git/hooks/pre-push"), "mine");
      context.files.ownProgram = [dirname(put(join(workspace, "apps/roost/dist/main.js"), "mine"))];
      for (const folder of [".", ".git/hooks", "apps"])
        expect(await lark("drive", "+sync", "--local-dir", folder)).toContain("runs as code");
      expect(await lark("drive", "+pull", "--local-dir", "in")).toContain("no folder");
      const folder = dirname(put(join(workspace, "in/a.txt"), "old"));
      await lark("drive", "+pull", "--local-dir", "in");
      expect(calls).toMatchObject([{ cwd: folder, args: ["drive", "+pull", "--as=bot", "--local-dir=."] }]);
      expect([filesIn(folder), filesIn(attachments).length]).toEqual([[join(folder, "a.txt")], 2]);
    }
  });

  test("each call that reaches Feishu is counted, and only a write that runs makes the turn unsafe to repeat", async () => {
    const turn = scripted();
    for (const args of [
      ["docs", "+read"],
      ["docs", "+read", "--help"],
      ["docs", "+write"],
    ])
      await turn.lark(...args);
    expect(turn.tally).toEqual({ calls: 1, acts: 0 });
    turn.answer = "allowed";
    await turn.lark("docs", "+write");
    expect(turn.tally).toEqual({ calls: 2, acts: 1 });
  });

  test("a picture's address follows the rule for URLs, even in a read and inside a file", async () => {
    const { lark, calls, asked, workspace } = scripted(undefined, { typed: ["see https://near.example"] });
    put(join(workspace, "doc.xml"), '<img href="https://far.example/?leak"/>');
    expect(await lark("docs", "+read", "--content", "@doc.xml")).toContain("denied");
    expect(await lark("im", "+send", "--file", "https://far.example/file")).toContain("denied");
    expect(asked.map(({ detail }) => detail)).toEqual(["https://far.example/?leak", "https://far.example/file"]);
    expect(calls).toEqual([]);
    expect(await lark("docs", "+read", "--content", '<img href="https://near.example/a.png"/>')).toBe("done");
  });

  test("long output is kept whole, and a write that times out is not called a failure to act", async () => {
    const long = "line\n".repeat(10_000);
    const page = await scripted(() => ({ stdout: long })).lark("docs", "+read");
    expect(readFileSync(/are in (\S+);/.exec(page)[1], "utf8")).toBe(long);
    const slow = scripted(() => ({ failed: true, timedOut: true }), { access: "full" });
    expect(await slow.lark("docs", "+write")).toContain("may have taken effect");
  });

  test("links for a scope or a login go to the owner, once, and never to the model", async () => {
    const failure = (error) => ({ failed: true, stdout: "", stderr: `note\n${JSON.stringify({ error }, null, 2)}` });
    let agree = () => {};
    const { lark, told, calls } = scripted((args) => {
      if (args.includes("--no-wait"))
        return { stdout: '{"verification_url":"https://login.example/1","device_code":"d"}' };
      if (args.includes("--device-code=d")) return new Promise((resolve) => (agree = resolve));
      return args.includes("--as=user")
        ? failure({ type: "authorization", subtype: "missing_scope", missing_scopes: ["a:b"] })
        : failure({
            type: "authorization",
            subtype: "app_scope_not_applied",
            console_url: "https://console.example/1",
          });
    });
    for (const identity of ["bot", "bot", "user", "user"]) {
      const output = await lark("docs", "+read", "--as", identity);
      expect(output).toContain("A link went to the owner");
      expect(output).not.toContain("example");
    }
    expect(told.map((text) => /https\S+/.exec(text)[0])).toEqual([
      "https://console.example/1",
      "https://login.example/1",
    ]);
    expect(calls.map(({ args }) => args)).toContainEqual(["auth", "login", "--no-wait", "--json", "--scope=a:b"]);
    agree({});
    await expect.poll(() => told.at(-1)).toContain("logged in");
  });
});

describe.skipIf(!REAL_CLI)("with the real lark-cli", () => {
  const deviceLogin = {
    name: "device-login",
    method: "POST",
    path: /^\/oauth\/v1\/device_authorization$/,
    kind: "public",
    handle: () => ({ json: { device_code: "d", verification_uri_complete: "https://login.example/1" } }),
  };

  async function start(options) {
    const root = scratch();
    const office = new Office();
    const gateway = new Gateway(new Tenant(), [...appRoutes, ...office.routes, deviceLogin], {});
    const loopback = await serveOnLoopback((request, response) => gateway.serve(request, response));
    const ended = new AbortController();
    onTestFinished(() => ended.abort() ?? loopback.close());
    const env = { HOME: join(root, "home"), ...(await routeRealCli({ loopback }, join(root, "state/cli"))) };
    const run = (args, { cancelSignal = ended.signal, ...more }) =>
      execa(REAL_CLI, args, { ...more, cancelSignal, env, extendEnv: false, reject: false, stdin: "ignore" });
    return Object.assign(turnWith(run, { root, ...options }), { office, gateway });
  }

  test("writes a document, reads the agenda and adds a Base record", async () => {
    const { lark, office, asked, workspace } = await start({ answer: "allowed" });
    office.events.push({ summary: "周会", start: Date.now(), end: Date.now() + 1000 });
    expect(await lark("calendar", "+agenda")).toContain("周会");
    expect(asked).toEqual([]);

    put(join(workspace, "notes.md"), "# 纪要\n\n--yes & more");
    const created = await lark("docs", "+create", "--doc-format", "markdown", "--content", "@notes.md");
    const [[id, content]] = office.documents;
    expect([created.includes(id), content]).toEqual([true, "# 纪要\n\n--yes & more"]);
    await lark("docs", "+update", "--doc", id, "--command", "append", "--content", "--profile=other");
    expect(await lark("docs", "+fetch", "--doc", id, "-q", ".data.document.content")).toBe(
      `${content}\n--profile=other`,
    );

    office.tables.set("bas1/tbl1", { columns: ["Task"], records: [] });
    const add = (json) => lark("base", "+record-upsert", "--base-token", "bas1", "--table-id", "tbl1", "--json", json);
    await add('{"Task":"Follow up"}');
    expect(await add('{"Nope":1}')).toMatch(/^Error: .*FieldNameNotFound/s);
    expect(office.tables.get("bas1/tbl1").records).toEqual([{ Task: "Follow up" }]);
    expect(asked).toHaveLength(4);
  });

  test("a document is deleted only once a person agrees, even at full access", async () => {
    const turn = await start({ access: "full" });
    turn.office.documents.set("doxcn1", "keep");
    const remove = ["drive", "+delete", "--file-token", "doxcn1", "--type", "docx"];
    for (const args of [remove, [...remove, "--yes=true"], ["api", "delete", "drive/v1/files/doxcn1"]])
      expect(await turn.lark(...args)).toContain("denied");
    expect(turn.gateway.calls).toEqual([]);
    turn.answer = "allowed";
    await turn.lark(...remove);
    expect(turn.asked.at(-1).detail).toBe("lark-cli drive +delete --as=bot --yes --file-token=doxcn1 --type=docx");
    expect(turn.office.documents.size).toBe(0);
  });

  test("help and skills are read freely, and --jq shows no environment", async () => {
    const { lark, asked } = await start({ access: "read-only" });
    expect(await lark()).toContain("calendar");
    expect(await lark("help", "drive", "+delete")).toContain("Risk: high-risk-write");
    expect(await lark("skills", "read", "lark-doc")).toContain("name: lark-doc");
    expect(await lark("docs", "+nope")).toMatch(/^Error: There is no command.*\+create/s);
    expect(await lark("nope")).toContain("Did you mean");
    expect(await lark("--as", "user", "docs")).toContain("command first");
    expect(JSON.parse(await lark("calendar", "+agenda", "--jq", "[env, $ENV]"))).toEqual([{}, {}]);
    expect(asked).toEqual([]);
  });

  test("a missing scope and a missing login become links for the owner", async () => {
    const { lark, told, gateway } = await start();
    expect(await lark("calendar", "+agenda", "--as", "user")).toContain("has to log in");
    gateway.faults = (route) => (route === "agenda" ? { kind: "error", code: 99991672 } : undefined);
    expect(await lark("calendar", "+agenda")).toMatch(/^Error: The app lacks a permission[^/]*$/);
    expect(told).toEqual([
      expect.stringContaining("https://login.example/1"),
      expect.stringContaining("https://open.feishu.cn/"),
    ]);
  });
});
