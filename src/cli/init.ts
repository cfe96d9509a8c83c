import { type Command, Option } from "commander";
import { PROVIDERS } from "../setup/providers.ts";

export function addInitCommand(program: Command): void {
  const choice = (flags: string, about: string, choices: string[]): Option => new Option(flags, about).choices(choices);
  program
    .command("init")
    .description("set up the bot, or fill in what is missing")
    .optionsGroup("The app:")
    .addOption(new Option("--qr", "create a new app by scanning a QR code").conflicts(["larkProfile", "appId"]))
    .addOption(new Option("--lark-profile <name>", "use the app of this lark-cli profile").conflicts("appId"))
    .option("--app-id <id>", "use this app")
    .option("--app-secret-file <path>", "a file with its secret, or - for standard input")
    .addOption(choice("--brand <name>", "where that app is", ["feishu", "lark"]))
    .option("--owner <open_id>", "who is answered (default: the app's owner)")
    .addOption(choice("--api <carrier>", "how calls go out", ["https", "lark-cli"]))
    .option("--login", "log in as yourself too, for your own calendar and documents")
    .option("--no-login", "do not")
    .option("--lark-cli <path>", "the lark-cli executable")
    .option("--install-lark-cli", "install lark-cli with npm if it is missing")
    .optionsGroup("The agent:")
    .option("--agent <name>", "builtin, claude, codex, pi or a named ACP agent")
    .addOption(choice("--provider <name>", "the built-in agent's model provider", Object.keys(PROVIDERS)))
    .option("--base-url <url>", "its endpoint")
    .option("--model <name>", "its model")
    .option("--api-key-file <path>", "a file with its key, or - for standard input")
    .option("--reasoning <level>", "how hard the model thinks, such as low, medium or high")
    .optionsGroup("Options:")
    .addOption(choice("--start <how>", "how to start Roost at the end", ["background", "service", "no"]))
    .option("--store-env", "for a service, store what only this shell's environment holds")
    .option("--no-greet", "send the owner no greeting")
    .option("-y, --yes", "ask nothing, and fail where a flag is missing")
    .option("--force", "let flags and answers replace what is set")
    .action(async (answers) => (await import("./init-actions.ts")).init(answers));
}
