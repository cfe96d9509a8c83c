#!/usr/bin/env node
// A stand-in for the lark-cli commands that Roost uses. test/contract-*.test.ts hold it to the real program.
import { api, download, reply, send } from "./calls.ts";
import { Client } from "./client.ts";
import { Invocation, VERSION } from "./invocation.ts";
import { CliError, invalid, print, printError } from "./output.ts";
import { addProfile, listProfiles, logIn } from "./profiles.ts";

const SKILL = { name: "lark-im", description: "Messages and chats." };

const COMMANDS: Record<string, (call: Invocation) => void | Promise<void>> = {
  api,
  whoami,
  "skills list": (): void => print({ ok: true, skills: [SKILL], count: 1 }),
  "skills read": readSkill,
  "auth status": authStatus,
  "auth login": logIn,
  "profile list": listProfiles,
  "profile add": addProfile,
  "im +messages-send": send,
  "im +messages-reply": reply,
  "im +messages-resources-download": download,
  "event consume": async (call): Promise<void> => (await import("./consume.ts")).consume(call),
  "event list": async (): Promise<void> => (await import("./consume.ts")).listKeys(),
  "event stop": async (call): Promise<void> => (await import("./stop.ts")).stop(call),
};

function readSkill({ words: [, , path] }: Invocation): void {
  if (path !== `${SKILL.name}/SKILL.md`) throw invalid(`reference "${path}" not found`);
  console.log(`---\nname: ${SKILL.name}\ndescription: ${SKILL.description}\n---\n\n# im`);
}

function whoami(call: Invocation): void {
  const { name, appId, brand } = call.app();
  print({ profile: name ?? appId, appId, brand, identity: "bot", available: true });
}

async function authStatus(call: Invocation): Promise<void> {
  const app = call.app();
  const verified = async (): Promise<object> => {
    const { bot } = await (await Client.signIn(app)).call("GET", "/open-apis/bot/v3/info");
    return { status: "ready", available: true, openId: bot?.open_id, appName: bot?.app_name };
  };
  const bot = call.has("verify")
    ? await verified().catch((error) => ({ status: "verify_failed", available: false, message: error.message }))
    : { status: "ready", available: true };
  print({ appId: app.appId, brand: app.brand, identities: { bot, user: { available: Boolean(app.users?.length) } } });
}

async function main(): Promise<void> {
  const call = new Invocation(process.argv.slice(2));
  const command = COMMANDS[call.words.slice(0, 2).join(" ")] ?? COMMANDS[call.words[0] ?? ""];
  if (call.has("version")) console.log(`lark-cli version ${VERSION}`);
  else if (command) await command(call);
  else throw invalid(`unknown command "${call.words.join(" ")}" for "lark-cli"`);
}

main().catch((error) => {
  if (!(error instanceof CliError)) throw error;
  printError(error);
});
