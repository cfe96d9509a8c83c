import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline/promises";
import { LiveSettings } from "../config/live-settings.ts";
import { loadSettings } from "../config/load.ts";
import { type Profile, userPath } from "../config/profile.ts";
import type { Settings } from "../config/settings.ts";
import { messageOf, SetupError } from "../core/errors.ts";
import type { LarkCall } from "../core/lark-call.ts";
import { describePlan } from "../jobs/describe.ts";
import { draftOf, MAX_PROMPT_LENGTH, type Wish } from "../jobs/draft.ts";
import { confirmation } from "../jobs/words.ts";
import { print, withBook } from "./jobs-manage.ts";

interface Options extends Pick<Wish, "prompt" | "reminder" | "at" | "cron" | "every" | "tz" | "timeout"> {
  promptFile?: string;
  chat?: string;
  catchUp?: string | false;
  allow?: string[] | false;
  target?: string[] | false;
  yes?: boolean;
}

/** Whoever has the terminal counts as the owner. */
export async function propose(action: "add" | "update", name: string, options: Options): Promise<void> {
  const { promptFile, chat, catchUp, allow, target, yes } = options;
  if (chat !== undefined && !/^oc_\w{1,64}$/.test(chat))
    throw new SetupError("--chat must be a chat's id, which starts with oc_. Send /jobs in that chat to see it.");

  await withBook(async (book, store, profile) => {
    const settings = new LiveSettings(loadSettings(profile.config, process.env), store.notes, "en");
    const before = action === "update" ? book.find(name) : undefined;
    const wish: Wish = {
      ...options,
      name,
      prompt: promptFile === undefined ? options.prompt : readPrompt(promptFile),
      to: chat === undefined ? undefined : { id: chat },
      catchUp: catchUp === false ? "0" : catchUp,
      calls: allow === false ? [] : allow && (await lookUpCalls(allow, settings.configured, profile)),
      targets: target === false ? [] : target,
    };
    const draft = draftOf(wish, { before, zone: settings.in(chat).jobs.zone, deciderOf: () => "owner" });
    book.check(draft);
    print(`${describePlan(draft, "en")}\n`);
    if (!yes && !(await confirm())) throw new SetupError("Nothing was saved.");
    print(`Saved. ${draft.name}: ${confirmation("save", book.save(draft), "en")}.`);
  });
}

function readPrompt(file: string): string {
  try {
    const path = userPath(file);
    // No character takes more than four bytes.
    if (statSync(path).size > 4 * MAX_PROMPT_LENGTH) throw new Error(`it is over ${MAX_PROMPT_LENGTH} characters`);
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path));
  } catch (error) {
    throw new SetupError(`Cannot use ${file} as the prompt: ${messageOf(error)}.`);
  }
}

/** The only step that needs lark-cli, and only for its help texts. */
async function lookUpCalls(lines: string[], { lark }: Settings, profile: Profile): Promise<LarkCall[]> {
  const [{ readCalls }, { LarkCli }, { locateLarkCli }] = await Promise.all([
    import("../jobs/calls.ts"),
    import("../lark/cli/program.ts"),
    import("../lark/cli/locate.ts"),
  ]);
  const cli = new LarkCli(await locateLarkCli(lark.cli), lark.profile, process.env);
  const { version } = await cli.inspect();
  const catalogue = { run: cli.spawn.bind(cli), version, cacheFolder: join(profile.folder, "cache") };
  return readCalls(lines, catalogue, new AbortController().signal);
}

async function confirm(): Promise<boolean> {
  if (!process.stdin.isTTY) throw new SetupError("Nothing was saved, as there is no terminal to ask in. Add --yes.");
  const terminal = createInterface(process.stdin, process.stderr);
  const answer = await new Promise<string>((resolve) => {
    terminal.once("close", () => resolve(""));
    terminal.question("Save this job? [y/N] ").then(resolve, () => resolve(""));
  });
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}
