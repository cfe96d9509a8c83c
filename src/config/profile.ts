import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { SetupError } from "../core/errors.ts";

/** Where one profile keeps its state. */
export interface Profile {
  name: string;
  home: string;
  folder: string;
  config: string;
  database: string;
  lock: string;
  logs: string;
  /** One folder for each conversation: what was sent to Roost, downloaded or drawn. */
  attachments: string;
  /** Copies of the files that wait in the outbox. */
  outgoing: string;
}

export function findProfile(env: NodeJS.ProcessEnv): Profile {
  const name = env.ROOST_PROFILE || "default";
  if (!/^[\w-]+$/.test(name)) throw new SetupError("ROOST_PROFILE must hold only letters, digits, - and _.");
  const home = userPath(env.ROOST_HOME || "~/.roost");
  const folder = join(home, "profiles", name);
  return {
    name,
    home,
    folder,
    config: join(folder, "config.json"),
    database: join(folder, "roost.db"),
    lock: join(folder, "lock"),
    logs: join(folder, "logs"),
    attachments: join(folder, "attachments"),
    outgoing: join(folder, "outgoing"),
  };
}

/** An absolute path from one that a person typed, which may begin with `~`. */
export function userPath(path: string, from: string = "."): string {
  return resolve(
    from,
    path.replace(/^~(?=$|[/\\])/, () => homedir()),
  );
}
