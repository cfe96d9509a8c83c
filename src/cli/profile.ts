import type { Command } from "commander";
import { DEFAULT_PROFILE, existing, findProfile } from "../config/profile.ts";

/** These make the profile, or need none. Any other would take a misspelt name for a new profile with nothing in it. */
const TAKE_ANY_NAME = ["init", "run", "start", "service", "demo", "profile", "ps"];

export function addProfileCommands(program: Command): void {
  program
    .option("--profile <name>", "the profile to act on (default: the one in use)")
    .configureHelp({ showGlobalOptions: true })
    .hook("preSubcommand", (_, command) => {
      const { profile = "" } = program.opts();
      if (profile !== "" && profile !== DEFAULT_PROFILE && !TAKE_ANY_NAME.includes(command.name()))
        existing(findProfile(process.env));
    })
    // The processes that Roost starts learn of the choice this way too.
    .on("option:profile", (name) => Object.assign(process.env, { ROOST_PROFILE: name }));

  const actions = (): Promise<typeof import("./profile-actions.ts")> => import("./profile-actions.ts");
  const profile = program.command("profile").description("keep several bots side by side");
  profile
    .command("create <name>")
    .description("make an empty profile")
    .action(async (name) => (await actions()).create(name));
  profile
    .command("list")
    .description("list the profiles")
    .option("--json", "print JSON")
    .action(async (options) => (await actions()).list(options));
  profile
    .command("use <name>")
    .description("choose the profile that commands act on")
    .action(async (name) => (await actions()).use(name));
  profile
    .command("remove <name>")
    .description("move a profile to the archive")
    .option("--purge", "delete it and its secrets instead")
    .action(async (name, options) => (await actions()).remove(name, options));
  profile
    .command("export [name]")
    .description("print a profile's config.json without its secrets")
    .action(async (name) => (await actions()).exportProfile(name));
  program
    .command("ps")
    .description("list the running residents")
    .option("--json", "print JSON")
    .action(async (options) => (await import("./ps.ts")).ps(options));
}
