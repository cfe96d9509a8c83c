import type { LiveSettings } from "../config/live-settings.ts";
import type { Command } from "../conversation/commands/command.ts";
import { doctorCommand } from "../conversation/commands/doctor.ts";
import { restartCommand, restartConfirmation } from "../conversation/commands/restart.ts";
import type { Courier } from "../conversation/delivery/courier.ts";
import type { Store } from "../store/store.ts";
import { examineApart } from "./examine-apart.ts";
import type { Link } from "./link.ts";
import { checkSetup, type Setup } from "./setup.ts";

export interface UpkeepOptions {
  store: Store;
  settings: LiveSettings;
  link: Link;
  courier: Courier;
  /** Unset in a terminal's own core. */
  restart?(): void;
}

/** The commands with which Roost is looked after from a chat. */
export function upkeepCommands({ env }: Setup, { store, settings, link, courier, restart }: UpkeepOptions): Command[] {
  const confirm = restartConfirmation(store, courier);
  link.source.on("connection", ({ state }) => state === "listening" && confirm());
  const command: [string, ...string[]] = [process.execPath, ...process.execArgv, process.argv[1] ?? ""];
  return [
    // In a process of its own, so that the resident never loads what the checks need.
    doctorCommand(
      (language, signal) => examineApart({ command, flags: [`--language=${language}`], env, signal }),
      (chatId) => settings.language(chatId),
    ),
    ...(restart ? [restartCommand(store, { check: (): Promise<Setup> => checkSetup(env), restart })] : []),
  ];
}
