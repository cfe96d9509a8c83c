import { type Command, Option } from "commander";

export function addServiceCommands(program: Command): void {
  const actions = (): Promise<typeof import("./service-actions.ts")> => import("./service-actions.ts");
  const service = program.command("service").description("keep Roost running across crashes and logins");
  service
    .command("install")
    .description("install and start a service for this user")
    .option("--dry-run", "only print the unit")
    .addOption(new Option("--manager <name>", "(default: this system's)").choices(["systemd", "launchd", "schtasks"]))
    .option("--store-env", "store the settings and keys that only this shell's environment holds")
    .option("--no-store-env", "install without them")
    .action(async (options) => (await actions()).install(options));
  service
    .command("uninstall")
    .description("stop and remove the service")
    .option("--dry-run", "only name the files that would go")
    .action(async (options) => (await actions()).uninstall(options));
}
