import { loadSettings } from "../config/load.ts";
import { findProfile, type Profile } from "../config/profile.ts";
import { messageOf, SetupError } from "../core/errors.ts";
import { skillsOn } from "../extensions/contents.ts";
import { notingIn } from "../extensions/problems.ts";
import { firstOfEachName, shelvesFor } from "../extensions/shelves.ts";
import { locateLarkCli } from "../lark/cli/locate.ts";
import { LarkCli } from "../lark/cli/program.ts";
import { plainLine } from "../skills/display.ts";
import { addSkill, removeSkill } from "../skills/install.ts";
import { LarkSkills } from "../skills/lark.ts";
import { searchIndex } from "../skills/search.ts";
import { terminalInstaller } from "./confirm.ts";
import { type ProjectOption, projectToList, warnOf } from "./project.ts";
import { table } from "./table.ts";

export async function list(options: ProjectOption): Promise<void> {
  const profile = findProfile(process.env);
  const problems: string[] = [];
  const attempt = notingIn(problems);
  const stored = shelvesFor(profile, projectToList(options, profile), attempt).flatMap((shelf) =>
    skillsOn(shelf, attempt),
  );
  const lark = await larkSkills(profile, false).catch((error) => ({ skills: [], problem: messageOf(error) }));
  const skills = firstOfEachName([
    ...stored.map((skill) => ({ ...skill, from: skill.shelf.label })),
    ...lark.skills.map((skill) => ({ ...skill, from: "lark-cli" })),
  ]);
  const rows = skills.map(({ name, from, description }) => [name, from, plainLine(description, 100)]);
  if (rows.length > 0) console.log(table(rows));
  warnOf(lark.problem ? [...problems, lark.problem] : problems);
}

export async function find(query: string): Promise<void> {
  const found = await searchIndex(loadSettings(findProfile(process.env).config, process.env).skills.index, query);
  for (const { source, installs } of found) console.log(`${source}  (${installs} installs)`);
  console.log(
    found.length > 0 ? "Install one with `roost skills add <its line>`." : "Nothing was found. Try fewer words.",
  );
}

export async function add(source: string, { yes }: { yes?: boolean }): Promise<void> {
  const name = await addSkill(source, terminalInstaller(yes));
  console.log(name ? `Added ${name}. It applies from the next turn.` : "Nothing was installed.");
}

export async function remove(name: string, { yes }: { yes?: boolean }): Promise<void> {
  console.log((await removeSkill(name, terminalInstaller(yes))) ? `Removed ${name}.` : "Nothing was removed.");
}

export async function sync(): Promise<void> {
  const lark = await larkSkills(findProfile(process.env), true);
  if (lark.problem) throw new SetupError(lark.problem);
  for (const { name } of lark.skills) {
    await lark.read(name, undefined, true).catch((error) => {
      throw new SetupError(`lark-cli could not give ${messageOf(error)}.`);
    });
  }
  console.log(`Read ${lark.skills.length} skills from lark-cli.`);
}

/** This needs no app, so it works before lark-cli has been configured. */
async function larkSkills(profile: Profile, anew: boolean): Promise<LarkSkills> {
  const cli = new LarkCli(
    await locateLarkCli(loadSettings(profile.config, process.env).lark.cli),
    undefined,
    process.env,
  );
  const banner = await cli.run(["--version"], { timeoutMs: 20_000 }).catch(() => "");
  const lark = new LarkSkills(cli, /\d+\.\d+\.\d+/.exec(banner)?.[0] ?? "unknown", profile);
  await lark.load(anew);
  return lark;
}
