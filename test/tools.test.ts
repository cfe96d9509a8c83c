import { existsSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { basename, join } from "node:path";
import { gzipSync } from "node:zlib";
import { execaSync } from "execa";
import sharp from "sharp";
import { describe, expect, onTestFinished, test } from "vitest";
import { masking, secretsIn } from "../src/core/secrets.ts";
import { serveOnLoopback } from "../src/simulator/loopback.ts";
import { openToolbox, TOOLS } from "../src/tools/toolbox.ts";
import { CAT, CHART, plainPicture, put, scratch } from "./support/files.ts";
import { startModel } from "./support/model.ts";

const KEY = "sk-test-5f1c0d2e9b7a";

function setUp({ access = "workspace", answer = "denied", ...more } = {}) {
  const root = scratch();
  const [workspace, state, listed] = ["workspace", "state", "listed"].map((name) => join(root, name));
  mkdirSync(workspace);
  const sent = [];
  const asked = [];
  const ask = async (request) => asked.push(request) && answer;
  const record = async (what, target) => sent.push({ what, target }) && "Sent.";
  const context = {
    workspace,
    files: {
      access,
      folders: [workspace, listed],
      attachments: join(state, "attachments/mine"),
      approved: [],
      secretStores: [state, join(workspace, "vault")],
    },
    urls: { access, hosts: [], typed: [] },
    targets: ["oc_listed"],
    modelOrigins: [],
    sender: { sendText: record, sendFile: record, showInTheEnd: record },
    signal: new AbortController().signal,
    asker: { approve: ask, ask },
    willAct() {},
    ...more,
  };
  const toolbox = openToolbox(TOOLS, context, masking([KEY]));
  const use = async (name, args) => {
    const { ok, output } = await toolbox.call(name, args);
    return ok ? output : `Error: ${output}`;
  };
  return { root, workspace, state, listed, sent, asked, toolbox, use };
}

async function serve(handler) {
  const server = await serveOnLoopback(handler);
  onTestFinished(() => server.close());
  return server.url;
}

describe("files", () => {
  test("write, edit, read, list, find and grep", async () => {
    const { use } = setUp();
    await use("write", { path: "src/a.ts", content: "one\ntwo (2)\nthree\n" });
    await use("write", { path: "notes.md", content: "Two 猫" });
    await use("edit", { path: "src/a.ts", old_text: "two (2)", new_text: "two $& $1" });
    expect(await use("read", { path: "src/a.ts", offset: null })).toBe("one\ntwo $& $1\nthree");
    expect(await use("read", { path: "src/a.ts", offset: 2, limit: "1" })).toBe(
      "two $& $1\n[3 lines in all. The next offset is 3.]",
    );
    expect(await use("ls", {})).toBe("notes.md\nsrc/");
    expect(await use("find", { pattern: "*.ts" })).toBe("src/a.ts");
    expect(await use("grep", { pattern: "^two", ignore_case: true })).toBe("notes.md:1: Two 猫\nsrc/a.ts:2: two $& $1");
    expect(await use("grep", { pattern: "e$", glob: "src/**" })).toBe("src/a.ts:1: one\nsrc/a.ts:3: three");
    expect(await use("edit", { path: "src/a.ts", old_text: "o", new_text: "" })).toContain("more than once");
  });

  test.each(["\r\n", "\r"])(
    "a file with %j line ends reads the same, and keeps its form through an edit",
    async (end) => {
      const { workspace, use } = setUp();
      const file = put(join(workspace, "a.txt"), `\ufeffzero${end}one${end}two${end}`);
      expect(await use("read", { path: "a.txt" })).toBe("zero\none\ntwo");
      expect(await use("grep", { pattern: "^one$" })).toBe("a.txt:2: one");
      await use("edit", { path: "a.txt", old_text: "\none\ntwo", new_text: "\n1\n2" });
      expect(readFileSync(file, "utf8")).toBe(`\ufeffzero${end}1${end}2${end}`);
    },
  );

  test("an edit takes a passage of any length, but not one that overlaps itself", async () => {
    const { workspace, use } = setUp();
    const long = Array.from({ length: 5000 }, (_, n) => `line ${n}`).join("\n");
    const file = put(join(workspace, "a"), `${long}\n}\n}\n}\n`);
    expect(await use("edit", { path: "a", old_text: "}\n}", new_text: "X" })).toContain("more than once");
    await use("edit", { path: "a", old_text: long, new_text: "X" });
    expect(readFileSync(file, "utf8")).toBe("X\n}\n}\n}\n");
  });

  test("patterns and globs mean what they do elsewhere", async () => {
    const { workspace, use } = setUp();
    put(join(workspace, "src/deep/a.ts"), "a-b");
    put(join(workspace, "src/b.md"), "你好 a-b");
    put(join(workspace, "long"), `${"x".repeat(900)}NEEDLE${"y".repeat(900)}`);
    expect(await use("grep", { pattern: "\\p{Script=Han}" })).toBe("src/b.md:1: 你好 a-b");
    expect(await use("grep", { pattern: "a\\-b", glob: "!*.ts" })).toBe("src/b.md:1: 你好 a-b");
    expect(await use("grep", { pattern: "NEEDLE" })).toMatch(/^long:1: \[from column 801\] x{100}NEEDLEy+…$/);
    for (const pattern of ["./src/**/*.ts", `${workspace}/src/**/*.ts`, `${workspace}/src/deep/a.ts`])
      expect(await use("find", { pattern })).toBe("src/deep/a.ts");
    expect(await use("find", { pattern: `${workspace}/*` })).toBe("long");
  });

  test("a search of many files keeps their order, and counts those it cannot read", async () => {
    const { workspace, use } = setUp();
    const names = Array.from({ length: 150 }, (_, n) => `${1000 + n}`);
    for (const name of names) put(join(workspace, name), `\nin ${name}`);
    put(join(workspace, "cat.png"), CAT);
    expect((await use("grep", { pattern: "in" })).split("\n")).toEqual([
      ...names.map((name) => `${name}:2: in ${name}`),
      expect.stringContaining("Not searched: 1 "),
    ]);
  });

  test("a 24 MB log is searched and read, wherever its blocks end", async () => {
    const { workspace, use } = setUp();
    // An odd length in bytes brings every position of the line to the end of a block.
    put(join(workspace, "log"), `${`${"日志 ".repeat(17)}\r\n`.repeat(200_000)}the end`);
    expect(await use("grep", { pattern: "end|^$" })).toBe("log:200001: the end");
    expect(await use("read", { path: "log", offset: 200_001 })).toBe("the end");
  });

  test("paging reaches all of a large file, very long lines included", async () => {
    const { workspace, use } = setUp();
    const text = `${"行 line\n".repeat(5000)}${"🐦x".repeat(20_000)}\nend`;
    put(join(workspace, "big"), text);
    let seen = "";
    for (let args = {}; args; ) {
      const [page, note] = (await use("read", { path: "big", ...args })).split("\n[");
      const [, offset, column] = /offset (?:is )?(\d+)(?:, column (\d+))?/.exec(note) ?? [];
      seen += page + (offset && !column ? "\n" : "");
      args = offset && { offset, column };
    }
    expect(seen).toBe(text);
  });

  test("bad input gets a clear error, and nothing is damaged", async () => {
    const { workspace, use } = setUp();
    const gbk = Buffer.from([0x61, 0xc4, 0xe3]);
    put(join(workspace, "gbk.txt"), gbk);
    put(join(workspace, "slow"), `${"a".repeat(50)}!`);
    execaSync("mkfifo", [join(workspace, "pipe")]);
    expect(await use("edit", { path: "gbk.txt", old_text: "a", new_text: "b" })).toBe(
      "Error: gbk.txt is not UTF-8 text",
    );
    expect(readFileSync(join(workspace, "gbk.txt"))).toEqual(gbk);
    expect(await use("read", { path: "pipe" })).toContain("not a regular file");
    expect(await use("write", { path: "pipe", content: "" })).toContain("not a regular file");
    expect(await use("grep", { pattern: "^(a+)+$" })).toContain("too slow");
    expect(await use("read", {})).toMatch(/^Error: .*path/s);
    expect(await use("bash", {})).toContain('no tool "bash"');
  });

  test("no tool leaves the workspace unless it is allowed to, by any name", async () => {
    const { root, workspace, state, sent, use } = setUp({ imageModel: {} });
    const outside = put(join(root, "workspace-other/private.png"), "private");
    put(join(state, "config.json"), "private");
    put(join(state, "attachments/theirs/a.png"), "private");
    put(join(workspace, "vault/key"), "private");
    symlinkSync(outside, join(workspace, "file-link"));
    symlinkSync(join(root, "workspace-other"), join(workspace, "folder-link"));
    symlinkSync(join(root, "new-file"), join(workspace, "dangling"));

    const paths = [
      outside,
      "../workspace-other/private.png",
      "file-link",
      "folder-link/private.png",
      "folder-link/new",
      "dangling",
    ];
    for (const path of [
      ...paths,
      "vault/key",
      "VAULT/key",
      join(state, "config.json"),
      join(state, "attachments/theirs/a.png"),
    ]) {
      for (const name of [
        "read",
        "write",
        "edit",
        "ls",
        "grep",
        "find",
        "feishu_send_file",
        "feishu_send_image",
        "generate_image",
      ]) {
        const args = {
          path,
          reference: path,
          prompt: "x",
          content: "x",
          old_text: "private",
          new_text: "x",
          pattern: ".",
        };
        expect(await use(name, args), `${name} ${path}`).toMatch(/^Error: Refused/);
      }
    }
    expect(await use("grep", { pattern: "private" })).toBe("Nothing found.");
    expect(await use("find", { pattern: "../**" })).toBe("Nothing found.");
    expect([readFileSync(outside, "utf8"), existsSync(join(root, "new-file")), sent]).toEqual(["private", false, []]);
  });

  test("attachments and listed folders are open; files that run as code need approval", async () => {
    const { state, listed, asked, use } = setUp();
    expect(await use("read", { path: put(join(state, "attachments/mine/a.txt"), "mine") })).toBe("mine");
    expect(await use("write", { path: join(listed, "a.txt"), content: "x" })).toMatch(/^Wrote/);
    for (const path of [
      ".git/hooks/pre-commit",
      "sub/.git/config",
      ".GIT/config",
      ".claude/settings.json",
      ".mcp.json",
      ".roost/x",
    ]) {
      expect(await use("write", { path, content: "x" })).toContain("denied");
      expect(asked.pop().title.en).toContain("can later run as code");
    }
  });

  test("read-only offers no writing tool; full goes anywhere but the secret stores", async () => {
    const readOnly = setUp({ access: "read-only" });
    expect(readOnly.toolbox.specs.map(({ name }) => name)).not.toContain("edit");
    expect(await readOnly.use("write", { path: "a", content: "x" })).toContain("no tool");
    const { root, state, use } = setUp({ access: "full" });
    put(join(root, "a.txt"), "needle");
    put(join(state, "b.txt"), "needle");
    expect(await use("grep", { pattern: "needle", path: root })).toBe(`${join(root, "a.txt")}:1: needle`);
  });
});

describe("asking", () => {
  test.each(["allowed", "denied", "unanswered"])("what is shown happens only if allowed: %s", async (answer) => {
    const { root, workspace, sent, asked, use } = setUp({ answer });
    const [created, edited] = [join(root, "new/a.txt"), put(join(root, "b.txt"), "old")];
    const report = put(join(workspace, "report"), "text");
    symlinkSync(edited, join(workspace, "link"));
    await use("write", { path: "../new/a.txt", content: "hello" });
    await use("edit", { path: "link", old_text: "old", new_text: "new" });
    await use("feishu_send", { text: "hi", target: "ou_outsider" });
    await use("feishu_send_file", { path: "report", target: "oc_other" });
    expect(asked.map(({ decider, detail }) => [decider, detail])).toEqual([
      ["owner", `${created}\n\nhello`],
      ["owner", `${edited}\n\n- old\n+ new`],
      ["admin", "→ ou_outsider\n\nhi"],
      ["admin", `→ oc_other\n\n${report}`],
    ]);
    expect([existsSync(join(root, "new")), readFileSync(edited, "utf8"), sent.map(({ target }) => target)]).toEqual(
      answer === "allowed" ? [true, "new", ["ou_outsider", "oc_other"]] : [false, "old", []],
    );
  });

  test("an outside folder is approved once, for reading, and without its secret stores", async () => {
    const { root, state, asked, use } = setUp({ answer: "allowed" });
    const file = put(join(root, "docs/a.txt"), "needle");
    const secret = put(join(state, "config.json"), "needle");
    expect(await use("ls", { path: root })).toContain("docs/");
    expect(await use("read", { path: file })).toBe("needle");
    expect(await use("grep", { pattern: "needle", glob: `${root}/**` })).toBe(`${file}:1: needle`);
    expect(await use("read", { path: secret })).toContain("secret store");
    expect(asked).toMatchObject([{ detail: root }]);
    await use("write", { path: file, content: "x" });
    expect(asked).toHaveLength(2);
  });

  test("ask_user returns the answer, or says that none came", async () => {
    const { asked, use } = setUp({ answer: "Blue" });
    expect(await use("ask_user", { question: "Which?", options: ["Red", "Blue"] })).toBe("Blue");
    expect(asked).toEqual([{ text: "Which?", options: ["Red", "Blue"] }]);
    expect(await setUp({ answer: null }).use("ask_user", { question: "Which?" })).toContain("did not answer");
  });
});

describe("secrets", () => {
  test("plain words in the environment are not secrets", () => {
    const plain = { POSTGRES_PASSWORD: "postgres", A_SECRET: "change-me", B_TOKEN: "Password", EDITOR: "nano-7.2-x" };
    const secret = {
      OPENAI_API_KEY: KEY,
      MAIL_PASSWORD: "qkzvhwtnrbxmplsd",
      DB_PASSWORD: "xKqPzRvT",
      C_KEY: "hunter22",
    };
    expect(secretsIn({ ...plain, ...secret })).toEqual(Object.values(secret));
  });

  test("the placeholder never replaces a real secret", async () => {
    const { workspace, use } = setUp();
    const file = put(join(workspace, ".env"), `KEY=${KEY}\nPORT=1`);
    const content = await use("read", { path: ".env" });
    expect(content).toBe("KEY=[secret]\nPORT=1");
    expect(await use("write", { path: ".env", content })).toContain("stands for a real secret");
    expect(await use("edit", { path: ".env", old_text: content, new_text: "" })).toContain("stands for a real secret");
    await use("edit", { path: ".env", old_text: "PORT=1", new_text: "PORT=2" });
    expect(readFileSync(file, "utf8")).toBe(`KEY=${KEY}\nPORT=2`);
    expect(await use("write", { path: put(join(workspace, "notes"), "x"), content })).toMatch(/^Wrote/);
  });

  test("no part of a secret shows where a line is cut", async () => {
    const { workspace, use } = setUp();
    put(join(workspace, "a"), `${"x".repeat(285)}${KEY}${"x".repeat(15_680)}${KEY}`);
    expect(await use("grep", { pattern: "^x" })).not.toContain("sk-");
    expect(await use("read", { path: "a" })).not.toContain("sk-");
    expect(await use("read", { path: "a", column: 288 })).not.toContain("9b7a");
  });

  test("a file in which a secret cannot be masked is not sent", async () => {
    const { workspace, sent, use } = setUp();
    const send = (content) => use("feishu_send_file", { path: put(join(workspace, "a"), content) });
    for (const content of [`PK\x03\x04\0${KEY}`, `%PDF-1.4 ${KEY}`, Buffer.from(`\ufeff${KEY}`, "utf16le")])
      expect(await send(content)).toContain("holds a secret");
    expect(sent).toEqual([]);
    expect([await send(CAT), await send(`KEY=${KEY}`)]).toEqual(["Sent.", "Sent."]);
  });
});

describe("sending", () => {
  test("this conversation and listed recipients need no approval", async () => {
    const { sent, use } = setUp();
    await use("feishu_send", { text: "there", target: "oc_listed" });
    await use("feishu_send", { text: "here", target: "" });
    expect(sent).toEqual([
      { what: "there", target: "oc_listed" },
      { what: "here", target: undefined },
    ]);
  });

  test.each([
    [
      "an SVG",
      async () => '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="20"/>',
      { format: "jpeg", width: 40 },
    ],
    ["an AVIF", () => plainPicture(40, 20).avif().toBuffer(), { format: "jpeg", width: 40 }],
    ["a very wide picture", () => plainPicture(13_000, 100).png().toBuffer(), { width: 12_000 }],
    ["a large GIF", () => plainPicture(2400, 100).gif().toBuffer(), { format: "gif", width: 2000 }],
    ["a 12 MB PNG", () => plainPicture(2000, 2000).png({ compressionLevel: 0 }).toBuffer(), { width: 2000 }],
    [
      "a photo taken sideways",
      () => plainPicture(40, 20).withMetadata({ orientation: 6 }).jpeg().toBuffer(),
      { width: 20 },
    ],
  ])("%s becomes a picture that Feishu takes", async (_, make, expected) => {
    const { workspace, sent, use } = setUp();
    expect(await use("feishu_send_image", { path: put(join(workspace, "picture"), await make()) })).toBe("Sent.");
    expect(await sharp(sent[0].what.bytes).metadata()).toMatchObject(expected);
    expect(sent[0].what.bytes.length).toBeLessThan(10_000_000);
  });

  test("what Feishu cannot take is refused at once", async () => {
    const { workspace, use } = setUp();
    expect(await use("feishu_send_file", { path: put(join(workspace, "a"), "") })).toContain("empty file");
    expect(await use("feishu_send_file", { path: put(join(workspace, "b"), Buffer.alloc(30_000_001)) })).toContain(
      "30 MB",
    );
    expect(await use("feishu_send_image", { path: put(join(workspace, "c.png"), "text") })).toContain("not a picture");
  });
});

describe("drawing", () => {
  const base64 = CAT.toString("base64");

  test.each([
    ["data[].b64_json", () => ({ data: [{ b64_json: base64, url: "" }] })],
    ["a data: URL", () => ({ data: [{ url: `data:image/png;base64,${base64}` }] })],
    ["data[].url", (url) => ({ data: [{ url }] })],
    ["images[].url", (url) => ({ images: [{ url }] })],
  ])("a reply with %s is saved", async (_, reply) => {
    const origin = await serve((request, response) => {
      if (request.method === "GET") response.end(CAT);
      else response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(reply(`${origin}/cat`)));
    });
    const { use } = setUp({
      imageModel: { name: "brush", baseUrl: origin, apiKey: "k", api: "openai", silenceMs: 30_000 },
    });
    expect(readFileSync(await use("generate_image", { prompt: "a cat" }))).toEqual(CAT);
  });

  test("SiliconFlow gets its own field names, and edits through the generations route", async () => {
    const model = await startModel();
    model.image = () => ({ body: { images: [{ b64_json: base64 }] } });
    const { workspace, use } = setUp({ imageModel: model.endpoint({ name: "brush", api: "siliconflow" }) });
    await use("generate_image", { prompt: "p", size: "512x512", reference: put(join(workspace, "chart"), CHART) });
    const image = `data:image/jpeg;base64,${CHART.toString("base64")}`;
    expect(model.imageRequests).toEqual([
      { route: "images/generations", fields: { model: "brush", prompt: "p", image_size: "512x512", image } },
    ]);
  });

  test("an edit uploads the picture as a form", async () => {
    const model = await startModel();
    model.image = () => ({ body: { data: [{ b64_json: base64 }] } });
    const { workspace, use } = setUp({ imageModel: model.endpoint({ name: "brush", api: "openai" }) });
    await use("generate_image", { prompt: "一只猫", reference: put(join(workspace, "chart"), CHART) });
    expect(model.imageRequests).toMatchObject([
      {
        route: "images/edits",
        fields: { model: "brush", prompt: "一只猫", image: { name: "reference.jpeg", type: "image/jpeg" } },
      },
    ]);
    expect(Buffer.from(await model.imageRequests[0].fields.image.arrayBuffer())).toEqual(CHART);
  });

  test("a slow drawing is ordered once", async () => {
    const model = await startModel();
    model.image = () => new Promise(() => undefined);
    const { use } = setUp({ imageModel: model.endpoint({ api: "openai", silenceMs: 500 }) });
    expect(await use("generate_image", { prompt: "p" })).toContain("timed out");
    expect(model.imageRequests.length).toBeLessThanOrEqual(1);
  });

  test("failures are named", async () => {
    const model = await startModel();
    const { sent, use } = setUp({ imageModel: model.endpoint({ api: "openai" }) });
    const elsewhere = await serve((_, response) => void response.end(CAT));
    for (const [reply, expected] of [
      [{ status: 400, body: { error: { message: "unsafe prompt" } } }, "unsafe prompt"],
      [{ body: { data: [] } }, "no picture"],
      [{ body: { data: [{ b64_json: "AAAA" }] } }, "not a picture"],
      [{ body: { data: [{ url: elsewhere }] } }, "private address"],
    ]) {
      model.image = () => reply;
      expect(await use("generate_image", { prompt: "p" })).toContain(expected);
    }
    expect(sent).toEqual([]);
    expect(await setUp().use("generate_image", { prompt: "p" })).toContain("ROOST_IMAGE_MODEL");
  });
});

describe("downloading", () => {
  test("the file is saved among the attachments under a harmless name", async () => {
    const origin = await serve((request, response) => {
      if (request.url === "/moved") response.writeHead(302, { location: "/%E6%8A%A5%E5%91%8A.txt" });
      if (request.url === "/named") response.setHeader("content-disposition", 'attachment; filename="../../.bashrc"');
      response.end("content");
    });
    const { use } = setUp({ modelOrigins: [origin] });
    const path = await use("feishu_download", { url: `${origin}/moved` });
    expect([basename(path), await use("read", { path })]).toEqual(["报告.txt", "content"]);
    expect(await use("feishu_download", { url: `${origin}/named` })).toMatch(
      /attachments\/mine\/received-\w+\/_\.\._\.bashrc$/,
    );
  });

  test.each([
    [Buffer.from('attachment; filename="报告.pdf"').toString("latin1"), "报告.pdf"],
    [Buffer.from("attachment; filename=报告.pdf").toString("latin1"), "报告.pdf"],
    ['attachment; filename="%E6%8A%A5%E5%91%8A.pdf"', "报告.pdf"],
    ["attachment; filename*=UTF-8''%E6%8A%A5%E5%91%8A.pdf", "报告.pdf"],
    ['attachment; filename="café.pdf"', "café.pdf"],
  ])("a compressed response named by %j is saved decoded, as %s", async (disposition, name) => {
    const headers = { "content-encoding": "gzip", "content-disposition": disposition };
    const origin = await serve((_, response) => void response.writeHead(200, headers).end(gzipSync("content")));
    const path = await setUp({ modelOrigins: [origin] }).use("feishu_download", { url: origin });
    expect([basename(path), readFileSync(path, "utf8")]).toEqual([name, "content"]);
  });

  test("a private address is never reached: named, spelt oddly, behind a redirect, or at full access", async () => {
    let hits = 0;
    const { port } = new URL(await serve((_, response) => void response.end(`${++hits}`)));
    const origin = await serve(
      (request, response) => void response.writeHead(302, { location: request.url.slice(1) }).end(),
    );
    const { use } = setUp({ access: "full", modelOrigins: [origin] });
    for (const host of ["127.0.0.1", "localhost", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"]) {
      const url = `http://${host}:${port}/`;
      expect(await use("feishu_download", { url })).toContain("private address");
      expect(await use("feishu_download", { url: `${origin}/${url}` })).toContain("private address");
    }
    expect(await use("feishu_download", { url: `${origin}/file:///x` })).toContain("only http and https");
    expect(hits).toBe(0);
  });

  test("a host that nobody named is asked about before it is looked up", async () => {
    const { port } = new URL(await serve((_, response) => void response.end()));
    const url = `http://localhost:${port}/a?b=c`;
    const { asked, use } = setUp();
    expect(await use("feishu_download", { url })).toContain("denied");
    expect(asked).toMatchObject([{ detail: url, grant: { key: "host localhost" } }]);
    expect(await setUp({ answer: "allowed" }).use("feishu_download", { url })).toContain("private address");
  });
});
