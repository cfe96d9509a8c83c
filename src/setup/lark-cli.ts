import { basename } from "node:path";
import { execa } from "execa";
import * as z from "zod";
import { userPath } from "../config/profile.ts";
import { messageOf, SetupError } from "../core/errors.ts";
import { parseJson } from "../core/text.ts";
import { locateLarkCli } from "../lark/cli/locate.ts";
import { LarkCli } from "../lark/cli/program.ts";
import type { NewApp } from "./registration.ts";
import type { Wizard } from "./wizard.ts";

const INSTALL = ["install", "-g", "@larksuite/cli"];
const USUAL_NAME = "lark-cli";
const QUICKLY = { timeoutMs: 20_000 };

const listing = z.array(z.object({ name: z.string(), appId: z.string(), brand: z.string() }));
export type CliProfile = z.infer<typeof listing>[number];

/** Resolves to the executable, which is installed first if the user agrees. */
export async function findLarkCli(wizard: Wizard): Promise<string> {
  const { answers, ask, editor, settings } = wizard;
  const given =
    answers.larkCli && (basename(answers.larkCli) === answers.larkCli ? answers.larkCli : userPath(answers.larkCli));
  if (given && wizard.differs("--lark-cli", given, settings.lark.cli === USUAL_NAME ? undefined : settings.lark.cli)) {
    await locateLarkCli(given);
    editor.set("lark.cli", given);
  }
  const command = wizard.settings.lark.cli;
  try {
    return await locateLarkCli(command);
  } catch (error) {
    const question = `Roost talks to Feishu through lark-cli, which is not installed. Run \`npm ${INSTALL.join(" ")}\`?`;
    const agrees = async (): Promise<boolean> =>
      answers.installLarkCli ?? ask.confirm(question, "--install-lark-cli or --lark-cli", { suggested: true });
    if (command !== USUAL_NAME || !(await agrees())) throw error;
  }
  const { failed } = await execa("npm", INSTALL, { stdio: ["ignore", "inherit", "inherit"], reject: false });
  if (failed) {
    throw new SetupError(
      "npm could not install lark-cli. If it lacked permission, run `npm install -g --prefix ~/.local @larksuite/cli`, then `roost init --lark-cli ~/.local/bin/lark-cli`.",
    );
  }
  return locateLarkCli(command);
}

/** lark-cli's profiles. Roost only lists them and adds one: `config init` can replace them all. */
export class CliProfiles {
  readonly #cli: LarkCli;

  constructor(executable: string, env: NodeJS.ProcessEnv) {
    this.#cli = new LarkCli(executable, undefined, env);
  }

  async list(): Promise<CliProfile[]> {
    const { data } = listing.safeParse(parseJson(await this.#run(["profile", "list"])));
    if (!data) throw new SetupError(`lark-cli does not list its profiles. Run \`npm ${INSTALL.join(" ")}\`.`);
    return data;
  }

  /** Resolves to the name of the app's profile. One that exists is used as it is, and none becomes the current one. */
  async ensure({ id, secret, brand }: NewApp, wantedName: string): Promise<string> {
    const all = await this.list();
    const existing = all.find(({ appId }) => appId === id);
    if (existing) return existing.name;
    const name = all.some((other) => other.name === wantedName) ? `roost-${id}` : wantedName;
    await this.#run(
      ["profile", "add", `--name=${name}`, `--app-id=${id}`, `--brand=${brand}`, "--app-secret-stdin"],
      `${secret}\n`,
    );
    return name;
  }

  #run(args: string[], input?: string): Promise<string> {
    return this.#cli.run(args, { ...QUICKLY, input }).catch((error) => {
      throw new SetupError(`\`lark-cli ${args.slice(0, 2).join(" ")}\` failed: ${messageOf(error)}`);
    });
  }
}
