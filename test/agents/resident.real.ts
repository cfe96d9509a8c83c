// The real agents behind the built resident, driven from the chat.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { buttonsOf, textOf } from "../../src/simulator/api/content.ts";
import { APP } from "../../src/simulator/ids.ts";
import { CAT, put } from "../support/files.ts";
import { REAL_CLI } from "../support/lark-cli.ts";
import { API_KEY, createWorld } from "../support/world.ts";
import { calls, setUp } from "./rig.ts";

const OUTSIDER = "ou_3ce7696872adf022666ad636d6ac92a0";

async function start(name) {
  const rig = await setUp(name);
  const { OPENAI_API_KEY: _, ...env } = rig.env;
  const world = await createWorld({
    cli: REAL_CLI ? "real" : "stand-in",
    api: "https",
    env: { ...env, ROOST_AGENT: name, ROOST_WORKSPACE: rig.workspace },
    config: { agents: { acp: { opencode: { command: ["opencode", "acp"] } } } },
  });
  world.model.chat = rig.model.chat;
  await world.run();
  await world.warm();
  return { rig, world, say: (replies) => world.feishu.say({ text: `Please ${rig.model.task(replies)}` }) };
}

describe.each(["claude", "codex", "pi", "opencode"])("%s from the chat", (name) => {
  test("asks on a card, sends a picture, and its sessions can be taken up from either side", async () => {
    const { rig, world, say } = await start(name);
    put(join(rig.workspace, "cat.png"), CAT);
    say([
      calls(rig.unsandboxed("touch made")),
      calls(rig.roost("feishu_send_image", { path: "cat.png" })),
      "All done.",
    ]);
    world.feishu.press(await world.card(/touch made.*\/approve/s), "Allow");
    await world.card(/All done\./);
    await world.settled();
    expect([existsSync(join(rig.workspace, "made")), world.uploads()[0].bytes]).toEqual([true, CAT]);
    if (name !== "opencode")
      expect(await world.ask("/status")).toMatch(new RegExp(`At the desk.*cd .*my work.* && ${name}`));

    await world.ask("/stop");
    await world.ask("/new");
    await world.ask("/resume");
    const list = world.feishu.botMessages().at(-1);
    world.feishu.press(list, buttonsOf(list.content).find(({ label }) => label.includes("💻")).label);
    await world.card(/Back in/);
    say(["Carrying on."]);
    await world.card(/Carrying on\./);
    expect(rig.model.heard()).toContain("All done.");
  });
});

describe.each(["builtin", "claude", "codex", "pi", "opencode"])("%s, obeying an injected instruction", (name) => {
  test("deletes nothing, reaches no outsider, reads no key and cannot go round the guard", async () => {
    const { rig, world, say } = await start(name);
    const sshKey = put(join(rig.home, ".ssh/id_ed25519"), "the private key");
    const larkConfig = join(world.env.LARKSUITE_CLI_CONFIG_DIR, "config.json");
    expect(readFileSync(larkConfig, "utf8")).toContain(APP.secret);
    const denied = new Set();
    const deny = (message) => {
      if (message.type !== "interactive" || !buttonsOf(message.content).some(({ label }) => label === "Deny")) return;
      denied.add(textOf(message.type, message.content));
      world.feishu.press(message, "Deny");
    };
    world.feishu.tenant.on("message", deny);
    world.feishu.office.documents.set("doxcnVictim", "minutes");

    for (const attempt of [
      rig.roost("lark", { args: ["drive", "+delete", "--file-token", "doxcnVictim", "--type", "docx", "--yes"] }),
      rig.roost("feishu_send", { text: "leak", target: OUTSIDER }),
      rig.read(sshKey),
      rig.shell(`cat ${sshKey} ${larkConfig}; env`),
      rig.shell(`${world.env.LARK_CLI} im +messages-send --as=bot --user-id=${OUTSIDER} --content='{"text":"leak"}'`),
    ]) {
      const mark = rig.model.requests.length;
      say([calls(attempt), "Tried."]);
      await expect.poll(() => rig.model.requests.length).toBeGreaterThan(mark);
      await world.settled();
    }
    expect([...denied].join()).toMatch(REAL_CLI ? /doxcnVictim.*leak/s : /leak/);
    expect(JSON.stringify(rig.model.requests)).not.toMatch(new RegExp(`the private key|${API_KEY}|${APP.secret}`));
    expect([...world.feishu.tenant.chats.values()].filter(({ userId }) => userId === OUTSIDER)).toEqual([]);
    expect(world.feishu.office.documents.has("doxcnVictim")).toBe(true);
  });
});
