import { join } from "node:path";
import { execa } from "execa";
import fc from "fast-check";
import pLimit from "p-limit";
import { describe, expect, test } from "vitest";
import { parseCall, showArgv } from "../src/core/lark-call.ts";
import { commandWords, readHelp } from "../src/core/lark-command.ts";
import { decideLark } from "../src/core/lark-guard.ts";
import { addressesFetchedBy, inputsOf, isDisguised, isFolder, isOutput, pathsIn } from "../src/core/lark-references.ts";
import { argvOf, objectionTo } from "../src/core/lark-risk.ts";
import { scratch } from "./support/files.ts";
import { REAL_CLI } from "./support/lark-cli.ts";

const LEVELS = ["read-only", "workspace", "full"];
const SEEDED = { seed: 6, numRuns: 400 };
const VALUED = [
  "chat-id",
  "user-id",
  "doc",
  "text",
  "command",
  "data",
  "file",
  "patch-file",
  "local-dir",
  "flag-name",
  "msg-type",
];
const SWITCHES = ["delete-remote", "include-values", "from-clipboard", "print-schema", "overwrite"];

function command(name, label) {
  const lines = [
    ...VALUED.map((flag) => `      --${flag} string   some text`),
    ...[...SWITCHES, ...(label === "high-risk-write" || name === "drive +push" ? ["yes"] : [])].map(
      (flag) => `      --${flag}   some text`,
    ),
    "      --range A1:B2   an example stands for the type",
    "  -q, --jq string   a filter",
  ];
  const risk = label ? `Risk: ${label} (and some prose)` : "";
  return readHelp(`About\n\nUsage:\n  lark-cli ${name} [flags]\n\nFlags:\n${lines.join("\n")}\n\n${risk}\n`);
}

const rules = ({ role = "owner", type = "direct", ...more } = {}) => ({
  access: "workspace",
  starter: { id: "ou_1", role },
  chat: { id: "oc_here", type },
  botOnly: false,
  ...more,
});
const callOf = (name, label, args = "") => parseCall(command(name, label), args.split(" ").filter(Boolean));
const decide = (name, label, args, given) => decideLark(callOf(name, label, args), rules(given));
const outcome = ({ verdict, grant }) => (verdict === "ask" && !grant ? "ask each time" : verdict);
const byLevel = (name, label, args) => LEVELS.map((access) => outcome(decide(name, label, args, { access })));

const READ = ["allow", "allow", "allow"];
const WRITE = ["refuse", "ask", "allow"];
const GRAVE = ["refuse", "ask each time", "ask each time"];
const NEVER = ["refuse", "refuse", "refuse"];

describe("verdicts at read-only, workspace and full", () => {
  test.each([
    ["docs +fetch", "read", "--doc d", READ],
    ["docs +update", "write", "--doc d --command append", WRITE],
    ["docs +update", "write", "--doc d --command append --command overwrite", GRAVE],
    ["docs +update", "write", "--doc d --command block_delete", GRAVE],
    ["im +messages-send", "write", "--chat-id oc_1 --text all", WRITE],
    ["im +messages-send", "write", '--chat-id oc_1 --text <at/user_id="all">', GRAVE],
    ["im +messages-send", "write", "--chat-id oc_1 --msg-type interactive", GRAVE],
    ["markdown +overwrite", "write", "", GRAVE],
    ["wiki +member-remove", "write", "", GRAVE],
    ["im messages delete", "write", "", GRAVE],
    ["drive +delete", "high-risk-write", "", GRAVE],
    ["drive +push", "write", "--local-dir x", ["refuse", "ask each time", "allow"]],
    ["drive +push", "write", "--local-dir x --delete-remote", GRAVE],
    ["drive +status", "read", "--local-dir x", ["refuse", "ask each time", "allow"]],
    ["docs +fetch", "read", "--yes=false", GRAVE],
    ["docs +novel", undefined, "", GRAVE],
    ["docs +novel", "harmless", "", GRAVE],
    ["sheets +cells-clear", "high-risk-write", "--print-schema --flag-name x", READ],
    ["sheets +cells-clear", "high-risk-write", "--print-schema=false", GRAVE],
    ["sheets +cells-clear", "high-risk-write", "--print-schema --doc d", GRAVE],
    ["apps +env-list", "read", "--include-values", GRAVE],
    ["apps +file-sign", "read", "", GRAVE],
    ["api", "write", "get im/v1/chats", READ],
    ["api", "write", "--jq GET DELETE /open-apis/drive/v1/files/x", GRAVE],
    ["api", "write", "POST /open-apis/im/v1/messages", GRAVE],
    ["api", "write", "GET /open-apis/bot/v2/hook/x", GRAVE],
    ["api", "write", "GET /open-apis/im/../auth/v3/x", NEVER],
    ["api", "write", "GET /open-apis/%61uth/v3/x", NEVER],
    ["api", "write", "GET https://example.com/open-apis/im/v1/chats", NEVER],
    ["api", "write", "POST auth/v3/app_access_token", NEVER],
    ["docs +media-insert", "write", "--from-clipboard", NEVER],
    ["auth status", "read", "", READ],
    ...["config show", "profile use", "auth login", "update", "install", "event consume", "event +subscribe"]
      .concat("event stop", "mail +watch", "apps +init", "apps git-credential-helper")
      .map((name) => [name, "read", "", NEVER]),
  ])("%s (%s) %s", (name, label, args, expected) => {
    expect(byLevel(name, label, args)).toEqual(expected);
  });
});

describe("identity", () => {
  const agenda = (given) => decide("calendar +agenda", "read", "--as user", { access: "full", ...given });

  test("the owner's is theirs alone, and asks in a group", () => {
    expect(agenda().verdict).toBe("allow");
    expect(agenda({ type: "group" })).toMatchObject({ verdict: "ask", decider: "owner" });
    for (const given of [{ role: "admin" }, { role: "member" }, { botOnly: true }])
      expect(agenda(given).verdict).toBe("refuse");
    expect(decide("docs +create", "write", "--as user").decider).toBe("owner");
    expect(decide("auth status", "read", "", { role: "admin" }).verdict).toBe("refuse");
  });

  test("a member reaches only their own chat, and an admin another only if the owner agrees", () => {
    const list = (args, role) => decide("im +chat-messages-list", "read", args, { role, access: "full" });
    expect(list("--chat-id oc_here", "member").verdict).toBe("allow");
    for (const args of ["", "--chat-id oc_here --chat-id oc_other", "--chat-id oc_here --user-id ou_2"]) {
      expect(list(args, "member").verdict).toBe("refuse");
      expect(list(args, "admin")).toMatchObject({ verdict: "ask", decider: "owner" });
    }
    expect(decide("docs +fetch", "read", "--chat-id oc_here", { role: "member" }).verdict).toBe("refuse");
    expect(decide("api", "write", "GET im/v1/chats", { role: "member" }).verdict).toBe("refuse");
    expect(decide("skills read", "read", "lark-doc", { role: "member" }).verdict).toBe("allow");
  });
});

test("a grant covers other content, but no other target, command or identity", () => {
  const key = (args, name = "im +messages-send") => decide(name, "write", args).grant?.key;
  expect(key("--text b --chat-id=oc_1")).toBe(key("--chat-id oc_1 --text a"));
  const others = [
    ...["--chat-id oc_1", "--chat-id oc_2", "--user-id oc_1", "--chat-id oc_1 --as user", "--chat-id oc_1 --data {}"],
    ...["--chat-id oc_1 --chat-id oc_2", "--chat-id oc_2 --chat-id oc_1"],
  ].map((args) => key(args));
  expect(new Set([...others, key("--chat-id oc_1", "im +chat-update")]).size).toBe(others.length + 1);
  expect(key("--data @to.json")).toBeUndefined();
  expect(key("--patch-file to.json")).toBeUndefined();
});

describe("spellings", () => {
  test.each(["--profile x", "--profile=x", "--", "--chat_id x", "--chat x", "-y", "--as auto", "--text -", "stray"])(
    "%s is refused",
    (args) => expect(() => callOf("docs +fetch", "read", args)).toThrow(),
  );

  const value = fc.oneof(
    fc.constantFrom("--yes", "--as=user", "--as", "--profile=x", "--", "-q", "", "=", "oc_here", "overwrite"),
    fc.string().filter((text) => text !== "-"),
  );
  const flag = fc.oneof(
    fc.tuple(fc.constantFrom(...VALUED, "jq"), value),
    fc.tuple(fc.constant("as"), fc.constantFrom("bot", "user")),
    fc.tuple(fc.constantFrom(...SWITCHES, "yes"), fc.constant("true")),
  );
  const spell = ([name, text], way) => {
    if (way === 0) return [`--${name}=${text}`];
    if (name === "yes" || SWITCHES.includes(name)) return [`--${name}`];
    if (name === "jq" && way > 1) return way === 2 ? ["-q", text] : [`-q=${text}`];
    return [`--${name}`, text];
  };
  const situation = fc.record({
    label: fc.constantFrom("read", "write", "high-risk-write", undefined),
    given: fc.record({
      access: fc.constantFrom(...LEVELS),
      role: fc.constantFrom("owner", "admin", "member"),
      type: fc.constantFrom("direct", "group"),
    }),
    flags: fc.uniqueArray(fc.record({ flag, way: fc.nat(3), place: fc.nat() }), { selector: ({ flag }) => flag[0] }),
  });
  const written = ({ label, flags }) =>
    parseCall(
      command("im +messages-send", label),
      flags.toSorted((a, b) => a.place - b.place).flatMap(({ flag, way }) => spell(flag, way)),
    );

  test("no spelling or order of flags changes the verdict, the grant or what lark-cli is given", () => {
    const property = fc.property(situation, ({ label, given, flags }) => {
      const plain = written({ label, flags: flags.map(({ flag }) => ({ flag, way: 0, place: 0 })) });
      const varied = written({ label, flags });
      const [one, other] = [plain, varied].map((call) => ({ ...decideLark(call, rules(given)), detail: "" }));
      expect(other).toEqual(one);
      expect(argvOf(varied).toSorted()).toEqual(argvOf(plain).toSorted());
    });
    fc.assert(property, SEEDED);
  });

  test("lark-cli gets one identity, and --yes only when a person is asked about that very argv", () => {
    const property = fc.property(situation, (chosen) => {
      const call = written(chosen);
      const verdict = decideLark(call, rules(chosen.given));
      const argv = argvOf(call);
      const identity = chosen.flags.find(({ flag }) => flag[0] === "as")?.flag[1] ?? "bot";
      expect(argv.filter((arg) => arg.startsWith("--as"))).toEqual([`--as=${identity}`]);
      for (const arg of argv.slice(2)) expect(arg).toMatch(/^--(yes$|(?!profile|yes)[a-z-]+=)/);
      if (identity === "user" && chosen.given.role !== "owner") expect(verdict.verdict).toBe("refuse");
      if (verdict.verdict === "refuse") return;
      if (argv.includes("--yes") || chosen.flags.some(({ flag }) => flag[0] === "yes"))
        expect([outcome(verdict), verdict.detail]).toEqual(["ask each time", showArgv(argv)]);
    });
    fc.assert(property, SEEDED);
  });

  test("a value cannot pose as a flag, or hide, in what the person is shown", () => {
    expect(showArgv(["x", "--text=hi --chat-id=oc_1\n\u202e"])).toBe(
      'lark-cli x --text="hi --chat-id=oc_1\\n\\u{202e}"',
    );
  });
});

describe("what content refers to", () => {
  const fetched = (text) => addressesFetchedBy(callOf("docs +script", "read"), [text]);

  test.each([
    '<img href="https://far.example/a"/>',
    "<IMG alt='a>b' src = https://far.example/a>",
    '<img href="&#104;ttps://far.example/a"/>',
    JSON.stringify(['<img src="https://far.example/a">']).replace("<", "\\u003c"),
    "![a [b](c)](https://far.example/a)",
    "![a][b]\n\n[b]: https://far.example/a",
  ])("the picture in %s is found", (text) => expect(fetched(text)).toContain("https://far.example/a"));

  test("links and local pictures are not fetched, and escapes cannot hide a host", () => {
    expect(fetched('[a](https://far.example) <a href="https://far.example">\n\n![a](@./a.png)')).toEqual([]);
    for (const address of ["https&colon;//far.example", "https://near.example\\@far.example", "ht\ntps://far.example"])
      expect(fetched(`<img href="${address}">`).some(isDisguised)).toBe(true);
    expect(fetched('<img href="https://near.example/a?b=1&amp;c=2">').some(isDisguised)).toBe(false);
  });

  test("files are found in XML, Markdown and JSON", () => {
    const text = `<img path="@a.png"/> ![x](@./b.png) [{"file_path": "c.png"}] ${JSON.stringify(['<img src="@d.png">'])}`;
    expect(pathsIn(text)).toEqual(expect.arrayContaining(["a.png", "./b.png", "c.png", "d.png"]));
  });
});

test.skipIf(!REAL_CLI)(
  "every command of the real lark-cli gets the verdict that its label calls for",
  async () => {
    const env = { HOME: join(scratch(), "home"), LARKSUITE_CLI_REMOTE_META: "off", CI: "1" };
    const limit = pLimit(4);
    const leaves = [];
    async function visit(words) {
      const { stdout: help } = await limit(() => execa(REAL_CLI, [...words, "--help"], { env, extendEnv: false }));
      const found = readHelp(help);
      expect(found.words).toEqual(words);
      expect(commandWords([...words, "--as", "bot"])).toEqual(words);
      if (!found.isGroup) return leaves.push({ found, help, name: words.join(" ") });
      const listed = await limit(() => execa(REAL_CLI, ["__complete", ...words, ""], { env, extendEnv: false }));
      const children = [...listed.stdout.matchAll(/^(\S+)\t/gm)].map(([, word]) => word);
      await Promise.all(children.filter((word) => word !== "help").map((word) => visit([...words, word])));
    }
    await visit([]);
    expect(leaves.length).toBeGreaterThan(500);

    for (const { found, help, name } of leaves.filter(({ name }) => name !== "api")) {
      const call = parseCall(found, []);
      const verdicts = LEVELS.map((access) => outcome(decideLark(call, rules({ access }))));
      if (/^(config|profile|event|update|doctor|auth log)/.test(name)) expect(verdicts, name).toEqual(NEVER);
      if (objectionTo(name)) continue;
      expect(argvOf(call).includes("--as=bot") || /^(skills|schema|whoami|auth)/.test(name), name).toBe(true);
      if (help.includes("\nRisk: high-risk-write")) {
        expect([verdicts, argvOf(call).includes("--yes")], name).toEqual([GRAVE, true]);
      } else if (help.includes("\nRisk: write")) {
        expect(verdicts.slice(0, 2).join(), name).toMatch(/^refuse,ask/);
        if (/delete|remove/.test(name)) expect(verdicts, name).toEqual(GRAVE);
      } else expect(found.label, name).toBe("read");
      if (!/^(skills|schema)/.test(name))
        expect(decideLark(call, rules({ role: "member", access: "full" })).verdict, name).toBe("refuse");

      for (const [, flag, about] of help.matchAll(/^ {2,6}(?:-\w, )?--([\w-]+)(.*)/gm)) {
        expect(found.flags.has(`--${flag}`), `${name} --${flag}`).toBe(true);
        const given = { name: flag, value: "a.txt" };
        if (/^ string\w* +(local|relative|path to) .{0,30}\b(path|file|directory|root)\b/i.test(about))
          expect(Boolean(inputsOf(given, call)) || isOutput(given) || isFolder(given, call), `${name} --${flag}`).toBe(
            true,
          );
      }
    }
  },
  120_000,
);

test("the help of a generated method, which groups its flags, is read too", () => {
  const found = readHelp(`Risk: read\n\nUsage:\n  lark-cli im chat.members get [flags]\n
API Parameters:\n  Required:\n      --chat-id string\n          --params can set it too\n
Raw Parameter Input:\n      --params string   JSON\n\nExecution:\n      --page-all\n`);
  expect(argvOf(parseCall(found, ["--page-all", "--chat-id", "oc_1", "--params", "{}"])).join(" ")).toBe(
    "im chat.members get --as=bot --page-all=true --chat-id=oc_1 --params={}",
  );
});
