import { Command, Option } from "commander";
import manifest from "../package.json" with { type: "json" };
import { addConfigCommands } from "./cli/config.ts";
import { addDoctorCommand } from "./cli/doctor.ts";
import { addExtensionCommands } from "./cli/extension-commands.ts";
import { addInitCommand } from "./cli/init.ts";
import { addJobCommands } from "./cli/jobs.ts";
import { addProfileCommands } from "./cli/profile.ts";
import { addServiceCommands } from "./cli/service.ts";
import { messageOf, SetupError } from "./core/errors.ts";

const program = new Command("roost").description(manifest.description).version(manifest.version);
program.addHelpText(
  "after",
  `
Without a command:
  roost            talk to the agent in this folder
  roost -p "task"  do one task and print the answer; \`roost chat --help\` has the options`,
);
const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

// Each subcommand is loaded on demand, so that `roost status` does not pay for the resident's libraries.
addInitCommand(program);
program
  .command("chat", { isDefault: true })
  .description("talk to the agent in this folder (the default)")
  .option("-p, --print [task]", "do one task and print the answer; exit 3 when it waits for you")
  .option("--json", "with -p: print the events as NDJSON")
  .option("--stdin", "with -p: wait for piped input, however long it takes")
  .addOption(new Option("-c, --continue", "continue this project's latest session").conflicts(["session", "resume"]))
  .addOption(new Option("-r, --resume", "pick a session").conflicts(["session", "print"]))
  .option("--session <id>", "continue this session")
  .option("--lark-profile <name>", "the lark-cli profile")
  .addOption(new Option("-q, --quiet", "no start screen").env("ROOST_QUIET"))
  .addOption(new Option("--theme <theme>", "the terminal's background").choices(["light", "dark"]).env("ROOST_THEME"))
  .allowExcessArguments()
  .action(async (options, { args }) => (await import("./cli/chat.ts")).chat(options, args));
program
  .command("send")
  .description("post a message to Feishu")
  .argument("[text]", "Markdown; - or nothing at all reads standard input")
  .option("--to <id>", "a person (ou_…) or a chat (oc_…) (default: the owner)")
  .option("--image <path>", "a picture, or - for standard input; may be repeated", collect)
  .option("--file <path>", "a file, or - for standard input; may be repeated", collect)
  .option("--name <name>", "the name of a file from standard input", "stdin.txt")
  .action(async (text, options) => (await import("./cli/send.ts")).send(text, options));
program
  .command("run")
  .description("run in the foreground")
  .action(async () => {
    // Keeps the heap small, at no cost in speed that the benchmark can see. It must precede the loading.
    (await import("node:v8")).setFlagsFromString("--optimize-for-size");
    await (await import("./cli/run.ts")).run();
  });
program
  .command("start")
  .description("start in the background, and return once listening")
  .action(async () => (await import("./cli/start.ts")).start());
program
  .command("stop")
  .description("let running work finish, then stop")
  .action(async () => (await import("./cli/stop.ts")).stop());
program
  .command("restart")
  .description("stop, then start with the present settings")
  .action(async () => (await import("./cli/restart.ts")).restart());
program
  .command("status")
  .description("show the connection, the queues and recent refusals")
  .option("--json", "print JSON")
  .action(async (options) => (await import("./cli/status.ts")).status(options));
program
  .command("logs")
  .description("show the end of the log")
  .option("-f, --follow", "keep showing new lines")
  .action(async (options) => (await import("./cli/logs.ts")).logs(options));
addDoctorCommand(program);
addConfigCommands(program);
addServiceCommands(program);
addProfileCommands(program);
program
  .command("demo")
  .description("try Roost in a browser against a simulated Feishu, with no account")
  .option("--port <number>", "the page's port (default: any free one)")
  .action(async (options) => (await import("./cli/demo.ts")).demo(options));
addExtensionCommands(program);
addJobCommands(program);

try {
  await program.parseAsync();
} catch (error) {
  const problem = error instanceof SetupError ? error.message : `Unexpected error: ${messageOf(error)}`;
  console.error(`roost: ${problem}`);
  // `roost start` waits on this channel for the reason.
  if (process.connected) await new Promise((sent) => process.send?.({ problem }, sent));
  process.exit(1);
}
