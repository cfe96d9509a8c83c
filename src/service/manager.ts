import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { codeOf, messageOf, SetupError } from "../core/errors.ts";
import { oneLine } from "../core/text.ts";
import type { Service } from "./record.ts";

export interface UnitFile {
  path: string;
  text: string;
  encoding?: "utf16le";
}

/** A system's way to keep a user's program running, without root. */
export interface Manager {
  files(service: Service): UnitFile[];
  /** Makes the written files known, so that the service starts at each login. */
  enable(service: Service): Promise<unknown>;
  disable(service: Service): Promise<unknown>;
  start(service: Service): Promise<unknown>;
  stop(service: Service): Promise<unknown>;
  /** The manager's own word for it. */
  state(service: Service): Promise<string>;
  /** What keeps it from running while the user is logged out, if anything. */
  caveat(): Promise<string | undefined>;
}

/** Resolves to what the program printed. Node's own call, since `roost status` cannot afford to load a library. */
export async function tell(program: string, ...args: string[]): Promise<string> {
  try {
    return (await promisify(execFile)(program, args, { windowsHide: true })).stdout.trim();
  } catch (error) {
    if (codeOf(error) === "ENOENT")
      throw new SetupError(`This machine has no ${program}. Use \`roost start\`, or \`roost run\` in a container.`);
    const { stderr, stdout } = error as { stderr?: string; stdout?: string };
    throw new SetupError(`\`${program} ${args.join(" ")}\` failed: ${oneLine(stderr || stdout || messageOf(error))}`);
  }
}

export function xml(text: string): string {
  return text.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);
}
