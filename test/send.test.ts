import { expect, test } from "vitest";
import { createDesk } from "./support/terminal.ts";
import { failing } from "./support/world.ts";

test("roost send needs neither a resident nor a model, and says what became of the message", async () => {
  const desk = await createDesk({ api: "https", env: { ROOST_MODEL: "" } });
  desk.feishu.gateway.faults = failing("send", { kind: "error", code: 230020, message: "frequency limit" }, 2);
  const [sent, refused, missing] = await Promise.all([
    desk.cli(["send"], { input: "from **stdin**\n" }),
    desk.cli(["send", "hello", "--to", "oc_nowhere"]),
    desk.cli(["send", "with a file", "--file", "absent.log"]),
  ]);
  expect([sent, refused, missing].map(({ exitCode }) => exitCode)).toEqual([0, 1, 1]);
  expect(refused.stderr).toContain("Feishu refused it");
  expect(missing.stderr).toMatch(/Cannot send .*absent.log/);
  expect(desk.replies()).toEqual(["from **stdin**"]);
});
