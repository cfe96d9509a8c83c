import type { Command } from "commander";

export function addConfigCommands(program: Command): void {
  const actions = (): Promise<typeof import("./config-actions.ts")> => import("./config-actions.ts");
  const config = program.command("config").description("show or change settings");
  config
    .command("list")
    .description("show every setting, and where its value comes from")
    .option("--json", "print JSON")
    .action(async (options) => (await actions()).show(undefined, options));
  config
    .command("get <key>")
    .description("show one setting or group, such as model.name or model")
    .option("--json", "print JSON")
    .action(async (key, options) => (await actions()).show(key, options));
  config
    .command("set <key> [value]")
    .description("change a setting; leave out the value of a secret to type or pipe it")
    .action(async (key, value) => (await actions()).set(key, value));
  config
    .command("unset <key>")
    .description("go back to the default")
    .action(async (key) => (await actions()).unset(key));
}
