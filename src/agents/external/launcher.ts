import { randomUUID } from "node:crypto";
import { readFile } from "node:fs/promises";
import { basename } from "node:path";
import { Trouble } from "../../core/words.ts";
import { shellLine } from "../../processes/shell.ts";
import { spawnOwned } from "../../processes/spawn.ts";
import { END_TREES, TREE_VARIABLE } from "../../processes/tree.ts";

// `ssh` hands its arguments to a shell and `docker exec` does not. So a launcher is given only `sh`, and the rest
// goes to that shell's input, which means the same everywhere.

/** The script's own lines of output are JSON strings, where an agent's are objects. */
export const LAUNCHED = "launched";
export const REMOTE_EXIT = "exited ";

interface RemoteCommand {
  command: string[];
  workspace: string;
  ownEnv: Record<string, string>;
}

/**
 * Runs the command, and ends all that it started when the input closes, as it does when the launcher dies.
 * A shell reads ahead, so nothing more may be sent before `LAUNCHED`.
 */
export function launchScript({ command, workspace, ownEnv }: RemoteCommand): string {
  const mark = randomUUID();
  const variables = Object.entries({ ...ownEnv, [TREE_VARIABLE]: mark }).map(([name, value]) => `${name}=${value}`);
  return `${END_TREES}
{
  ${shellLine(["cd", workspace])} || exit
  printf '\\n"${LAUNCHED}"\\n'
  { trap '' HUP PIPE; cat; end_trees '' ${mark}; } |
    { ${shellLine(["env", ...variables, ...command])}; printf '\\n"${REMOTE_EXIT}%s"\\n' $?; }
  exit
}
`;
}

export interface Machine {
  launcher: string[];
  env: NodeJS.ProcessEnv;
  signal: AbortSignal;
}

export function remoteHome(machine: Machine): Promise<string> {
  return lastLineOf(`printf '\\n%s' "$HOME"`, machine);
}

/** Copies a text file into `~/.roost` over there, and returns its path. */
export async function copyOver(path: string, machine: Machine): Promise<string> {
  const script = `file="$HOME/.roost/"${shellLine([basename(path)])}
    umask 077 && mkdir -p "$HOME/.roost" && printf %s ${shellLine([await readFile(path, "utf8")])} > "$file.$$" &&
    mv "$file.$$" "$file" && printf '\\n%s' "$file"`;
  return lastLineOf(script, machine);
}

async function lastLineOf(input: string, { launcher, env, signal }: Machine): Promise<string> {
  const [file = "", ...args] = launcher;
  const options = { input, env, extendEnv: false, reject: false, cancelSignal: signal } as const;
  const { failed, stdout, stderr, originalMessage } = await spawnOwned(file, [...args, "sh"], options);
  const line = stdout?.split("\n").at(-1);
  if (!failed && line) return line;
  const cause = stderr?.slice(-500) || originalMessage || "it does not pass its input on; docker and kubectl need -i";
  throw new Trouble({
    en: `The launcher "${shellLine(launcher)}" failed: ${cause}`,
    zh: `启动器“${shellLine(launcher)}”运行失败：${cause}`,
  });
}
