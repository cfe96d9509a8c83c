import { Command } from "commander";
import manifest from "../package.json" with { type: "json" };
import { addExtensionCommands } from "./cli/extension-commands.ts";
import { messageOf, SetupError } from "./core/errors.ts";

const program = new Command("roost").description(manifest.description).version(manifest.version);

// Each subcommand is loaded on demand, so that `roost status` does not pay for the resident's libraries.
program
  .command("run")
  .description("run in the foreground")
  .action(async () => (await import("./cli/run.ts")).run());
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
program
  .command("demo")
  .description("try Roost in a browser against a simulated Feishu, with no account")
  .option("--port <number>", "the page's port (default: any free one)")
  .action(async (options) => (await import("./cli/demo.ts")).demo(options));
addExtensionCommands(program);

try {
  await program.parseAsync();
} catch (error) {
  const problem = error instanceof SetupError ? error.message : `Unexpected error: ${messageOf(error)}`;
  console.error(`roost: ${problem}`);
  // `roost start` waits on this channel for the reason.
  if (process.connected) await new Promise((sent) => process.send?.({ problem }, sent));
  process.exit(1);
}
