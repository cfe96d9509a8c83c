import type { Command } from "commander";

const YES = ["-y, --yes", "do not ask"] as const;
const PROJECT = [
  "--project [folder]",
  "for this workspace (default: the current folder), not for the profile",
] as const;
const SCRIPTS = ["--run-scripts", "let npm run install scripts"] as const;

const skills = (): Promise<typeof import("./skills.ts")> => import("./skills.ts");
const packages = (): Promise<typeof import("./packages.ts")> => import("./packages.ts");

export function addExtensionCommands(program: Command): void {
  addSkillCommands(program.command("skills").description("list, find, add and remove skills"));
  program
    .command("install <source>")
    .description("install a package of skills, prompt templates and MCP servers from npm:name, git or a folder")
    .option(...PROJECT)
    .option("--without <parts...>", "switch these parts off, such as mcp or skills/pdf")
    .option(...SCRIPTS)
    .option(...YES)
    .action(async (source, options) => (await packages()).install(source, options));
  program
    .command("update [package]")
    .description("fetch one package, or all, again")
    .option(...PROJECT)
    .option(...SCRIPTS)
    .option(...YES)
    .action(async (name, options) => (await packages()).update(name, options));
  program
    .command("remove <package>")
    .description("remove a package")
    .option(...PROJECT)
    .action(async (name, options) => (await packages()).remove(name, options));
  program
    .command("list")
    .description("list the packages, and what the profile and the workspace add by themselves")
    .option(...PROJECT)
    .action(async (options) => (await packages()).list(options));
  for (const [verb, to] of [
    ["enable", "on"],
    ["disable", "off"],
  ] as const) {
    program
      .command(`${verb} <package> [parts...]`)
      .description(`switch a package, or parts of it, ${to}`)
      .option(...PROJECT)
      .action(async (name, parts, options) => (await packages()).switchParts(name, parts, to, options));
  }
}

function addSkillCommands(group: Command): void {
  group
    .command("list")
    .description("list the skills and where each comes from")
    .option("--project [folder]", "in this workspace (default: the current folder), not the profile's")
    .action(async (options) => (await skills()).list(options));
  group
    .command("find <words...>")
    .description("search the public skills index")
    .action(async (words) => (await skills()).find(words.join(" ")));
  group
    .command("add <source>")
    .description("install a skill from owner/repository@skill, a git URL or a folder")
    .option(...YES)
    .action(async (source, options) => (await skills()).add(source, options));
  group
    .command("remove <skill>")
    .description("delete one of your own skills")
    .option(...YES)
    .action(async (name, options) => (await skills()).remove(name, options));
  group
    .command("sync")
    .description("read lark-cli's skills again")
    .action(async () => (await skills()).sync());
}
