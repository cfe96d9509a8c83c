import { type Command, Option } from "commander";

export function addDoctorCommand(program: Command): void {
  program
    .command("doctor")
    .description("check the set-up, and name the fix for each fault")
    .option("--json", "print JSON")
    .addOption(new Option("--language <code>", "the report's language").choices(["en", "zh"]).default("en"))
    .option("--essentials", "check only what Roost needs in order to answer")
    .action(async (options) => (await import("./doctor-actions.ts")).doctor(options));
}
