import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { profileIn } from "../src/config/profile.ts";
import { createMachine } from "./support/newcomer.ts";

test("the help names print mode, and a misspelt --profile makes no profile", async () => {
  const { type, env } = await createMachine();
  const [help, ...refused] = await Promise.all([
    type(["--help"]),
    type(["jobs", "list", "--profile", "wrok"]),
    type(["list", "--profile", "wrok"]),
  ]);
  expect(help.stdout).toContain('roost -p "task"');
  for (const { stderr } of refused) expect(stderr).toContain('no profile "wrok"');
  expect(existsSync(profileIn(env.ROOST_HOME, "wrok").folder)).toBe(false);
});
