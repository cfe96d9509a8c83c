import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { userInfo } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { describe, expect, onTestFinished, test } from "vitest";
import { serveOnLoopback } from "../../src/simulator/loopback.ts";
import { messagePictures } from "../../src/simulator/model/server.ts";
import { CAT, put } from "../support/files.ts";
import { REAL } from "./programs.ts";
import { COMPLETED, calls, setUp } from "./rig.ts";
import { longSleep, makeFolders, processesWith } from "./turns.ts";

const SSHD = "/usr/sbin/sshd";

/** An sshd on loopback whose logins get the rig's home and environment. Roost itself has neither. */
async function setUpRemote(name) {
  const { home } = makeFolders();
  const secretStores = [".roost", ".ssh"].map((path) => join(home, path));
  const rig = await setUp(name, {
    env: { PATH: process.env.PATH, HOME: home, ONLY_HERE: "stays-at-home" },
    secretStores,
  });
  const [hostKey, key] = ["host", "client"].map((file) => join(rig.root, file));
  for (const file of [hostKey, key]) await execa("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", file]);
  const spare = await serveOnLoopback(() => {});
  const { port } = new URL(spare.url);
  await spare.close();

  const config = `ListenAddress 127.0.0.1:${port}
    HostKey ${hostKey}
    AuthorizedKeysFile ${key}.pub
    AuthenticationMethods publickey
    PidFile none
    StrictModes no
    PermitUserRC no
    SetEnv ${Object.entries(rig.env)
      .map(([variable, value]) => `"${variable}=${value}"`)
      .join(" ")}`;
  if (userInfo().uid === 0) mkdirSync("/run/sshd", { recursive: true });
  const sshd = execa(SSHD, ["-D", "-e", "-f", put(join(rig.root, "sshd_config"), config)], { reject: false });
  onTestFinished(() => void sshd.kill());
  let said = "";
  sshd.stderr.on("data", (chunk) => (said += chunk));
  await expect.poll(() => said).toContain("listening");

  const known = put(join(rig.root, "known"), `[127.0.0.1]:${port} ${readFileSync(`${hostKey}.pub`, "utf8")}`);
  const options = ["BatchMode=yes", "IdentitiesOnly=yes", "IdentityAgent=none", `UserKnownHostsFile=${known}`];
  const launcher = ["ssh", "-F", "none", "-i", key, "-p", port, ...options.map((option) => `-o${option}`), "127.0.0.1"];
  const client = () => processesWith(`ssh -F none -i ${key}`).find(({ parent }) => parent === process.pid);
  return { ...rig, launcher, client };
}

describe.skipIf(!existsSync(SSHD) && !process.env.CI)("through ssh", () => {
  test.each(Object.keys(REAL))("%s works over there, asks, sees pictures and resumes", async (name) => {
    const rig = await setUpRemote(name);
    const { launcher } = rig;
    const pictures = [put(join(rig.attachments, "cat.png"), CAT)];
    const call = rig.unsandboxed('echo "$SSH_CONNECTION $ONLY_HERE" > where');
    const turn = await rig.use(call, { launcher, pictures, text: "marmalade", decide: () => "allowed" });
    expect(turn).toMatchObject({ approvals: { length: 1 }, end: COMPLETED });
    expect(readFileSync(join(rig.workspace, "where"), "utf8")).toMatch(/^127\.0\.0\.1 [\d. ]+\n$/);
    expect(rig.model.requests.at(-1).messages.flatMap(messagePictures)).toEqual([CAT]);
    expect(JSON.stringify(rig.model.requests.at(-1).tools)).not.toContain("feishu_send");
    expect(rig.agent().confines({ launcher, access: "read-only" })).toBe(false);

    await rig.restart();
    const secret = put(join(rig.home, ".ssh/key"), "canary");
    expect((await rig.use(rig.shell(`cat ${secret}`), { launcher, decide: () => "allowed" })).end).toEqual(COMPLETED);
    expect(rig.model.heard()).toContain("marmalade");
    expect(rig.model.heard()).not.toContain("canary");
  });

  test.each(["stop", "lost connection"])("a %s ends the command over there", async (cause) => {
    const rig = await setUpRemote("claude");
    const command = longSleep();
    const script = [calls(rig.shell(`touch started; ${command}`)), "Woke."];
    const turn = rig.start(script, { launcher: rig.launcher, access: "full" });
    await expect.poll(() => turn.end ?? existsSync(join(rig.workspace, "started"))).toBe(true);
    if (cause === "stop") turn.stop();
    else process.kill(rig.client().pid, "SIGKILL");
    expect((await turn.done).end.outcome).toBe(cause === "stop" ? "stopped" : "failed");
    await expect.poll(() => processesWith(command)).toEqual([]);
  });

  test("says what is wrong with the folder, the session or the launcher", async () => {
    const rig = await setUpRemote("claude");
    const { launcher } = rig;
    const failure = async (more) => (await rig.run(["Hello"], more)).end.reason.en;
    expect(await failure({ launcher, workspace: join(rig.home, "it's $gone") })).toContain("it's $gone");
    expect(await failure({ launcher: [...launcher.slice(0, -1), "-n", "127.0.0.1"] })).toContain(
      "does not pass its input",
    );
    rig.handles.set("s1", "claude", crypto.randomUUID());
    expect(await rig.run(["Hello"], { launcher })).toMatchObject({ text: "Hello", notices: { length: 1 } });
  });
});
