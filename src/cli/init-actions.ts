import { intro, log, outro } from "@clack/prompts";
import { commandFor } from "../config/profile.ts";
import { messageOf, SetupError } from "../core/errors.ts";
import type { App } from "../doctor/app.ts";
import { askResident } from "../resident/control.ts";
import { installedService } from "../service/record.ts";
import { greetOwner } from "../setup/greeting.ts";
import { setUp } from "../setup/steps.ts";
import { type Answers, Wizard } from "../setup/wizard.ts";
import { restart } from "./restart.ts";
import { install } from "./service-actions.ts";

const GREETED = "The bot has sent you a greeting in Feishu or Lark.";

export async function init(answers: Answers): Promise<void> {
  if (answers.appSecretFile === "-" && answers.apiKeyFile === "-")
    throw new SetupError("Only one of --app-secret-file and --api-key-file can be standard input.");
  const wizard = new Wizard(answers, process.env);
  const { profile } = wizard;
  const app = await walkThrough(wizard);
  const wasRunning = (await askResident(profile, "status")) !== undefined;
  const how = answers.start ?? (await askHowToStart(wizard, wasRunning));
  outro("Set up.");

  if (how === "service") await install({ storeEnv: answers.storeEnv });
  else if (how === "background") await restart();
  else
    console.log(
      wasRunning
        ? `\`${commandFor(profile, "restart")}\` applies any change.`
        : `\`${commandFor(profile, "start")}\` starts it.`,
    );
  // Only now, since a first message that is sent before Roost listens cannot be found afterwards.
  if (answers.greet) await greet(wizard, app, how === "no" && !wasRunning ? commandFor(profile, "start") : undefined);
}

/** The set-up that `roost run` enters by itself. It resolves to what greets the owner once Roost is listening. */
export async function firstRun(): Promise<() => Promise<void>> {
  const wizard = new Wizard({}, process.env);
  const app = await walkThrough(wizard);
  outro(
    `Set up. Roost now runs here until you press Ctrl+C.\n   \`${commandFor(wizard.profile, "service install")}\` keeps it running for good.`,
  );
  return () => greet(wizard, app).catch((error) => console.error(messageOf(error)));
}

async function walkThrough(wizard: Wizard): Promise<App> {
  intro(`Setting up Roost (profile "${wizard.profile.name}")`);
  const app = await setUp(wizard);
  log.info(`The settings are in ${wizard.profile.config}.`);
  return app;
}

function askHowToStart({ ask, profile }: Wizard, isRunning: boolean): Promise<NonNullable<Answers["start"]>> {
  const service = { value: "service", label: "As a service", hint: "comes back after a crash or a reboot" } as const;
  const hasService = installedService(profile) !== undefined;
  const choices = [
    { value: "background", label: hasService ? "Yes" : "In the background" } as const,
    ...(hasService ? [] : [service]),
    { value: "no", label: "Not now" } as const,
  ];
  return ask.choose(isRunning ? "Restart Roost?" : "Start Roost?", "--start", choices, { unattended: "no" });
}

async function greet({ settings, profile }: Wizard, app: App, startCommand?: string): Promise<void> {
  await greetOwner(app, settings, startCommand).catch((error) => {
    throw new SetupError(`The bot cannot greet you: ${messageOf(error)}. Run \`${commandFor(profile, "doctor")}\`.`);
  });
  console.log(startCommand ? GREETED : `${GREETED} Answer it there.`);
}
