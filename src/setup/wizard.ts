import { readFileSync } from "node:fs";
import { log } from "@clack/prompts";
import { renderUnicodeCompact } from "uqr";
import { ConfigEditor, checked } from "../config/editor.ts";
import { changedByEnv, loadSettings } from "../config/load.ts";
import { findProfile, type Profile, userPath } from "../config/profile.ts";
import type { Settings } from "../config/settings.ts";
import { messageOf, SetupError } from "../core/errors.ts";
import { Interview } from "./interview.ts";

/** A code is read only if it is dark on light, whatever the terminal's own colours are. */
const WHITE_ON_BLACK = "\x1b[97;40m";
const PLAIN = "\x1b[0m";

/** The flags of `roost init`. Each answers one question. */
export interface Answers {
  larkCli?: string;
  installLarkCli?: boolean;
  qr?: boolean;
  larkProfile?: string;
  appId?: string;
  appSecretFile?: string;
  brand?: "feishu" | "lark";
  owner?: string;
  agent?: string;
  provider?: string;
  baseUrl?: string;
  model?: string;
  apiKeyFile?: string;
  reasoning?: string;
  api?: "https" | "lark-cli";
  login?: boolean;
  start?: "background" | "service" | "no";
  storeEnv?: boolean;
  greet?: boolean;
  yes?: boolean;
  force?: boolean;
}

/** What the steps of `roost init` share. Each saves what it learns at once, so that a second run carries on. */
export class Wizard {
  readonly profile: Profile;
  readonly editor: ConfigEditor;
  readonly ask: Interview;

  constructor(
    readonly answers: Answers,
    readonly env: NodeJS.ProcessEnv,
  ) {
    this.profile = findProfile(env);
    this.editor = new ConfigEditor(this.profile, env);
    this.ask = new Interview(!answers.yes);
  }

  /** As a resident started from this shell would see them now. */
  get settings(): Settings {
    return loadSettings(this.profile.config, this.env);
  }

  /** Refuses a flag that would replace what is set, unless --force allows it. Says whether the flag differs. */
  differs(flag: string, given: unknown, present: unknown): boolean {
    if (given === undefined || given === present) return false;
    if (present === undefined || this.answers.force) return true;
    throw new SetupError(`${flag} differs from what is set up already. Add --force to replace it.`);
  }

  /** A step saves what it sees, and it sees the shell's variables in place of the profile's own values. */
  protect(...keys: string[]): void {
    if (this.answers.force) return;
    const found = changedByEnv(this.profile.config, this.env).find(({ key, isSaved }) => isSaved && keys.includes(key));
    if (found)
      throw new SetupError(
        `${found.env} in this shell differs from the profile's ${found.key}. Unset it, or add --force to replace that.`,
      );
  }

  /** With --force on a terminal, what is set is offered for replacement. */
  async keeps(what: string): Promise<boolean> {
    if (this.answers.force && this.ask.isAttended) return this.ask.confirm(`Keep ${what}?`, "", { suggested: true });
    log.success(`Keeping ${what}.`);
    return true;
  }

  saveSecret(key: string, title: string, value: string): void {
    log.info(`The ${title} is kept in ${this.editor.set(key, value)}.`);
  }
}

export function secretFrom(file: string | undefined, key: string): string | undefined {
  if (file === undefined) return undefined;
  try {
    return String(checked(key, readFileSync(file === "-" ? 0 : userPath(file), "utf8").trim()));
  } catch (error) {
    throw new SetupError(
      `Cannot take ${key} from ${file === "-" ? "standard input" : "its file"}: ${messageOf(error)}`,
    );
  }
}

export function showQrCode(title: string, url: string): void {
  const rows = renderUnicodeCompact(url, { border: 2 }).split("\n");
  log.step(title);
  log.message([...rows.map((row) => (process.stdout.isTTY ? WHITE_ON_BLACK + row + PLAIN : row)), url]);
}
