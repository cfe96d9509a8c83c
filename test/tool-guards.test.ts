// What tools may reach, what they ask about, and the secrets that they keep.
import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { masking, secretsIn } from "../src/core/secrets.ts";
import { pageOf } from "../src/tools/lark/output.ts";
import { webFetchTool } from "../src/tools/web.ts";
import { CAT, put } from "./support/files.ts";
import { KEY, serve, setUp } from "./support/toolbox.ts";

describe("paths", () => {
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

  test("no part of a secret shows where a page ends", async () => {
    const { state } = setUp();
    const mask = masking([KEY]);
    const url = await serve((_, response) => void response.end("x".repeat(15_990) + KEY));
    const context = {
      mask,
      urls: { hosts: [], typed: [url] },
      modelOrigins: [url],
      signal: new AbortController().signal,
    };
    expect(await webFetchTool.run({ url, offset: 0 }, context)).toMatch(/x\[secret]$/);
    expect(await pageOf("x".repeat(17_990) + KEY, { mask, files: { attachments: state } })).toMatch(/x\[secret]$/);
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
