import { existsSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test, vi } from "vitest";
import which from "which";
import { findProfile } from "../src/config/profile.ts";
import { installService } from "../src/service/install.ts";
import { MANAGERS } from "../src/service/managers.ts";
import { isFleeting, planService, shellOnly } from "../src/service/plan.ts";
import { installedService } from "../src/service/record.ts";
import { filesIn, put, scratch } from "./support/files.ts";
import { createMachine } from "./support/newcomer.ts";
import { API_KEY } from "./support/world.ts";

const AWKWARD = `a b%h$HOME"'\\<&>;中`;
const ANALYZE = which.sync("systemd-analyze", { nothrow: true });

function plan(manager, env = {}) {
  const folder = scratch();
  const profile = findProfile({ ROOST_HOME: join(folder, "state") });
  const service = { ...planService(profile, manager, { PATH: "/usr/bin", ...env }), userHome: folder };
  return {
    folder,
    profile,
    service,
    text: MANAGERS[manager]
      .files(service)
      .map(({ text }) => text)
      .join(""),
  };
}

test("a service takes over from the shell, comes back after /restart, and is removed without trace", async () => {
  const machine = await createMachine({ api: "https", env: { ANTHROPIC_API_KEY: "sk-ant-0f3a9c1e77" } });
  const { type, env, profile } = machine;
  const install = ["service", "install", "--manager", "systemd"];
  machine.stopsAtEnd();
  const [dry, unasked, without] = await Promise.all(
    ["--dry-run", "--manager=systemd", "--no-store-env"].map((flag) => type([...install, flag])),
  );
  expect(dry.stdout).toContain("Restart=always");
  expect(unasked.stderr).toMatch(/only this shell holds: .*OPENAI_API_KEY.*ANTHROPIC_API_KEY.*--store-env/);
  expect(without.stderr).toMatch(/Nothing was installed.*service's environment/);
  expect([machine.calls(), filesIn(env.HOME).filter((file) => file.endsWith(".service"))]).toEqual([[], []]);

  expect(await type([...install, "--store-env"])).toMatchObject({
    exitCode: 0,
    stdout: expect.stringMatching(/enable-linger.*listening/s),
  });
  const { name } = installedService(profile);
  const unit = join(env.HOME, `.config/systemd/user/${name}.service`);
  for (const file of [unit, profile.config, join(profile.folder, "service.json")])
    expect(readFileSync(file, "utf8")).not.toMatch(new RegExp(`${API_KEY}|sk-ant|${env.FEISHU_APP_SECRET}`));
  const { pid } = await machine.status();
  expect((await type(["status"])).stdout).toMatch(new RegExp(`Service +${name} \\(systemd\\): running`));
  expect(await machine.ask("my key is sk-ant-0f3a9c1e77")).toBe("echo: my key is [secret]");

  expect(await machine.ask("/restart")).toBe("Restarting.");
  await machine.card("I am back.");
  expect((await machine.status()).pid).not.toBe(pid);

  await type(["stop"]);
  expect(await machine.status()).toEqual({ running: false });
  expect((await type(["profile", "remove", "default"])).stderr).toContain("service uninstall");
  await type(["service", "uninstall"]);
  expect([existsSync(unit), installedService(profile)]).toEqual([false, undefined]);
  const verbs = machine.calls().flatMap((call) => /^systemctl --user (\S+)/.exec(call)?.[1] ?? []);
  expect(verbs).toEqual(["daemon-reload", "enable", "start", "show", "stop", "stop", "disable"]);
});

test("without a service /restart comes back too, and is refused after a bad edit", async () => {
  const machine = await createMachine({ api: "https" });
  const resident = await machine.run();
  put(machine.profile.config, '{"acess": "full"}');
  expect(await machine.ask("/restart")).toMatch(/not restarting.*unknown setting "acess"/);
  put(machine.profile.config, '{"access": "read-only"}');
  await machine.ask("/restart");
  await machine.card("I am back.");
  expect(await machine.status()).toMatchObject({ access: "read-only" });
  resident.child.kill("SIGTERM");
  expect((await resident.child).exitCode).toBe(0);
  expect(await machine.status()).toEqual({ running: false });
});

test("a detached resident launches its own successor", async () => {
  const machine = await createMachine({ api: "https" });
  machine.stopsAtEnd();
  await machine.type(["start"]);
  const { pid } = await machine.status();
  await machine.ask("/restart");
  await machine.card("I am back.");
  expect((await machine.status()).pid).not.toBe(pid);
});

test.each([
  ["systemd", "systemctl", "start", ["daemon-reload", "enable", "start", "stop", "disable"]],
  ["launchd", "launchctl", "bootstrap|print", ["enable", "print", "bootstrap", "print"]],
  ["schtasks", "schtasks", "/Run", ["/Create", "/Run", "/End", "/Delete"]],
])("a failed install on %s is rolled back", async (manager, program, refused, verbs) => {
  const { folder, profile, service } = plan(manager);
  const script = `#!/bin/sh\n[ "$1" = --user ] && shift\necho "$1" >> "${folder}/calls"\ncase $1 in ${refused}) echo refused >&2; exit 1;; esac\n`;
  vi.stubEnv("PATH", dirname(put(join(folder, "bin", program), script, 0o755)));
  onTestFinished(() => vi.unstubAllEnvs());
  await expect(installService(profile, service)).rejects.toThrow(/failed: refused\nThe installation was rolled back/);
  expect(readFileSync(join(folder, "calls"), "utf8").trim().split("\n")).toEqual(verbs);
  expect(filesIn(folder).sort()).toEqual([join(folder, "bin", program), join(folder, "calls")]);

  const previous = { ...service, stopSeconds: 99 };
  put(join(profile.folder, "service.json"), JSON.stringify(previous));
  await expect(installService(profile, service)).rejects.toThrow("rolled back");
  expect(installedService(profile)).toEqual(previous);
  for (const { path, text, encoding } of MANAGERS[manager].files(previous))
    expect(readFileSync(path, encoding ?? "utf8")).toContain(text);
});

test.each(["systemd", "launchd", "schtasks"])(
  "a unit for %s carries PATH and proxies, but no secret and no path to Node",
  (manager) => {
    const env = {
      HTTPS_PROXY: "http://proxy:3128",
      http_proxy: "http://me:hunter2@proxy",
      CODEX_API_KEY: "hunter3",
      OPENAI_API_KEY: "hunter4",
      ANTHROPIC_BASE_URL: "https://me:hunter5@gateway",
      EDITOR: "vi",
    };
    const { text, profile } = plan(manager, env);
    expect(text).toMatch(/PATH.*\/usr\/bin.*HTTPS_PROXY.*http:\/\/proxy:3128/s);
    expect(text).not.toMatch(/hunter|EDITOR/);
    expect(text).not.toMatch(new RegExp(`${process.execPath}["< ]`));
    expect(shellOnly(profile, env).map(({ key }) => key)).toEqual([
      "env.OPENAI_API_KEY",
      "env.http_proxy",
      "env.CODEX_API_KEY",
      "env.ANTHROPIC_BASE_URL",
    ]);
  },
);

test("the offer to store the shell's values knows which of the profile's it would replace", () => {
  const { profile } = plan("systemd");
  put(profile.config, '{"model": {"name": "chat"}}');
  put(join(profile.folder, "secrets.json"), '{"model.apiKey": "mine", "env.CODEX_API_KEY": "mine"}');
  const env = { ROOST_MODEL: "chat", OPENAI_API_KEY: "other", CODEX_API_KEY: "other", FEISHU_LANGUAGE: "en" };
  expect(Object.fromEntries(shellOnly(profile, env).map(({ key, replaces }) => [key, replaces]))).toEqual({
    language: false,
    "model.apiKey": true,
    "env.CODEX_API_KEY": true,
  });
});

test("a shell's own link to Node is followed, and a versioned path is known for what it is", () => {
  const folder = scratch();
  mkdirSync(join(folder, "fnm_multishells"));
  symlinkSync(dirname(put(join(folder, "aliases/default/x"), "")), join(folder, "fnm_multishells/12_34"));
  const { service } = plan("systemd", { PATH: `${folder}/fnm_multishells/12_34/bin:.` });
  expect(service.env.PATH).toBe(`${folder}/aliases/default/bin:${dirname(process.execPath)}`);
  expect(["/h/.nvm/versions/node/v20.19.0/bin/node", "/h/.npm/_npx/1/roost", "/usr/bin/node"].map(isFleeting)).toEqual([
    true,
    true,
    false,
  ]);
});

test("awkward paths stay text in a plist and in a batch file", () => {
  expect(plan("launchd", { NO_PROXY: AWKWARD }).text).toContain(
    `<string>a b%h$HOME&#34;'\\&#60;&#38;&#62;;中</string>`,
  );
  expect(plan("schtasks", { NO_PROXY: "a&b%c%" }).text).toContain('set "NO_PROXY=a&b%%c%%"\r\n');
});

test.skipIf(!ANALYZE)("systemd accepts the unit, awkward paths included", async () => {
  const { folder, service } = plan("systemd", { NO_PROXY: AWKWARD });
  const [{ path, text }] = MANAGERS.systemd.files({ ...service, script: `/opt/${AWKWARD}/roost.js` });
  const env = { HOME: folder, XDG_RUNTIME_DIR: folder };
  const verify = (unit) =>
    execa(ANALYZE, ["--user", "verify", put(path, unit)], { env, extendEnv: false, reject: false, all: true });
  expect(await verify(text)).toMatchObject({ exitCode: 0, all: "" });
  expect((await verify(text.replace("=always", "=often"))).all).toContain("often");
});
