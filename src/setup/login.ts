import { log } from "@clack/prompts";
import * as z from "zod";
import { messageOf } from "../core/errors.ts";
import { parseJson } from "../core/text.ts";
import { MINUTE } from "../core/time.ts";
import type { App } from "../doctor/app.ts";
import { showQrCode, type Wizard } from "./wizard.ts";

const QUESTION = "Log in as yourself too, so that the agent can use your own calendar, documents and mail?";

const status = z.object({ identities: z.object({ user: z.object({ available: z.boolean() }) }) });
const started = z.object({ verification_url: z.url(), device_code: z.string() });

/** It is optional, so its failure does not end the set-up. */
export async function offerLogin({ answers, ask, settings }: Wizard, { cli }: App): Promise<void> {
  if (answers.login === false || settings.lark.botOnly) return;
  const run = async (...args: string[]): Promise<unknown> =>
    parseJson(await cli.run(["auth", ...args], { timeoutMs: 10 * MINUTE }));
  try {
    if (status.safeParse(await run("status")).data?.identities.user.available)
      return log.success("You are logged in as yourself too.");
    if (!(answers.login ?? (await ask.confirm(QUESTION, "--login", { suggested: false, unattended: false })))) return;
    const login = started.parse(await run("login", "--no-wait", "--json", "--recommend"));
    showQrCode("Scan this, or open the link, and agree.", login.verification_url);
    await ask.during("Waiting for you to agree", run("login", `--device-code=${login.device_code}`));
    log.success("You are logged in.");
  } catch (error) {
    log.warn(`The login did not complete: ${messageOf(error)}\nThe bot sends you a link when it first needs one.`);
  }
}
