import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ConfigEditor } from "../src/config/editor.ts";
import { findProfile, profileIn } from "../src/config/profile.ts";
import { APP } from "../src/simulator/ids.ts";
import { put } from "./support/files.ts";
import { createMachine } from "./support/newcomer.ts";

test("two profiles run at once, apart in everything, and a third on the same app is refused", async () => {
  const one = await createMachine({ api: "https", env: { ROOST_WORKSPACE: "" } });
  const { HOME, ROOST_HOME } = one.env;
  const two = await createMachine({
    api: "https",
    env: { HOME: join(HOME, "two"), ROOST_HOME, ROOST_PROFILE: "two", ROOST_WORKSPACE: "" },
  });
  two.feishu.tenant.appId = "cli_second";
  const apps = [{ appId: "cli_second", appSecret: APP.secret, brand: "feishu", users: [] }];
  put(join(two.env.LARKSUITE_CLI_CONFIG_DIR, "config.json"), JSON.stringify({ apps }));
  two.model.chat = () => "from the second";
  await Promise.all([one.run(), two.run()]);

  expect(await Promise.all([one.ask("first"), two.ask("second")])).toEqual(["echo: first", "from the second"]);
  expect([one.replies().length, two.replies().length]).toEqual([1, 1]);
  const [ps, third, removal, misspelt] = await Promise.all([
    one.type(["ps", "--json"]),
    one.type(["--profile", "third", "run"]),
    one.type(["profile", "remove", "two"]),
    one.type(["stop", "--profile", "tow"]),
  ]);
  expect(JSON.parse(ps.stdout)).toMatchObject(
    ["default", "two"].map((profile) => ({ profile, workspace: expect.stringMatching(`roost-workspace/${profile}$`) })),
  );
  expect(third.stderr).toContain(`The app ${APP.id} belongs to the profile "default"`);
  expect(removal.stderr).toContain("`roost stop --profile two` first");
  expect(misspelt.stderr).toMatch(/no profile "tow"\. There are: default, .*two/);
});

test("a profile is created, used, exported without secrets, archived and purged", async () => {
  const { type, env } = await createMachine();
  const profile = profileIn(env.ROOST_HOME, "work");
  await Promise.all(["work", "old"].map((name) => type(["profile", "create", name])));
  await type(["profile", "use", "work"]);
  expect(findProfile(env).name).toBe("work");
  const acp = { mine: { command: ["x"], env: { MY_TOKEN: "hunter1", MODE: "fast" } } };
  put(
    profile.config,
    JSON.stringify({ "vision.apiKey": "hunter2", model: { baseUrl: "https://me:hunter3@host/v1" }, agents: { acp } }),
  );
  new ConfigEditor(profile, env).set("app.secret", "hunter4");

  const [exported, listed] = await Promise.all([type(["profile", "export"]), type(["profile", "list"])]);
  expect(JSON.parse(exported.stdout)).toEqual({
    vision: {},
    model: { baseUrl: "https://host/v1" },
    agents: { acp: { mine: { command: ["x"], env: { MODE: "fast" } } } },
  });
  expect(listed.stdout).toMatch(/^ {2}old .*\n\* work .*stopped/m);

  await Promise.all([type(["profile", "remove", "work"]), type(["profile", "remove", "old", "--purge"])]);
  const [archived, ...others] = readdirSync(join(profile.home, "archive"));
  expect(readFileSync(join(profile.home, "archive", archived, "secrets.json"), "utf8")).toContain("hunter4");
  expect([others, readdirSync(join(profile.home, "profiles")), existsSync(profile.folder)]).toEqual([[], [], false]);
  expect(findProfile(env).name).toBe("default");
});

test.each(["..", "a/b", "", "-x", "a b", "x".repeat(201)])("%j cannot name a profile", (name) => {
  expect(() => profileIn("/home", name)).toThrow("cannot name a profile");
});
