import { type Command, Option } from "commander";
import type { Action } from "../jobs/book.ts";

const ACTIONS: Record<Exclude<Action, "rm">, string> = {
  pause: "stop it from falling due",
  resume: "go on from now; paused time is not replayed",
  run: "run it now, and leave its schedule alone",
  cancel: "end its run in progress",
};

const manage = (): Promise<typeof import("./jobs-manage.ts")> => import("./jobs-manage.ts");
const plan = (): Promise<typeof import("./jobs-plan.ts")> => import("./jobs-plan.ts");

export function addJobCommands(program: Command): void {
  const jobs = program.command("jobs").description("manage reminders and scheduled jobs");
  withPlanOptions(jobs.command("add").description("make a job").requiredOption("--name <name>", "its name")).action(
    async (options) => (await plan()).propose("add", options.name, options),
  );
  withPlanOptions(jobs.command("update <name>").description("change what is named, and keep the rest"))
    .option("--no-reminder", "give the prompt to the agent")
    .option("--no-allow", "take back every Feishu command")
    .option("--no-target", "take back every other recipient")
    .action(async (name, options) => (await plan()).propose("update", name, options));
  jobs
    .command("list")
    .description("list the jobs, soonest first")
    .option("--json", "print JSON")
    .action(async (options) => (await manage()).list(options));
  jobs
    .command("show <name>")
    .description("show its plan and recent runs")
    .option("--json", "print JSON, with each run's whole output")
    .action(async (name, options) => (await manage()).show(name, options));
  for (const [action, description] of Object.entries(ACTIONS)) {
    jobs
      .command(`${action} <name>`)
      .description(description)
      .action(async (name) => (await manage()).act(action as Action, name));
  }
  jobs
    .command("rm <name>")
    .description("remove it, and keep its history and name")
    .option("--purge", "delete those too")
    .action(async (name, { purge }) => (purge ? (await manage()).purge(name) : (await manage()).act("rm", name)));
}

function withPlanOptions(command: Command): Command {
  const collect = (value: string, earlier?: string[] | false): string[] => [...(earlier || []), value];
  return command
    .addOption(new Option("--prompt <text>", "the task, or the reminder's text").conflicts("promptFile"))
    .option("--prompt-file <file>", "the same, read from a file now")
    .option("--reminder", "send the text as it stands, with no model")
    .option("--at <time>", "once: 19:26, '2030-01-31 09:00' or +20m")
    .option("--cron <expression>", "five fields, such as '0 9 * * 1-5'")
    .option("--every <duration>", "an interval from now, such as 90m")
    .option("--chat <id>", "the chat that gets the result (oc_…); /jobs there shows its id")
    .option("--tz <zone>", "a named time zone (default: the profile's)")
    .option("--catch-up <duration>", "how late a missed run may start (default: 2h)")
    .option("--no-catch-up", "never start a missed run")
    .option("--timeout <duration>", "how long a run may take (default: 10m)")
    .option("--allow <command>", "a lark-cli command, with its target flags, that runs may use; repeatable", collect)
    .option("--target <id>", "another person or chat that runs may send to; repeatable", collect)
    .option("--yes", "save without asking");
}
