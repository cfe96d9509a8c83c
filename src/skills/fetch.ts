import { randomUUID } from "node:crypto";
import { mkdir, mkdtemp, readdir, realpath, rename, rm } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import type { Profile } from "../config/profile.ts";
import { SetupError } from "../core/errors.ts";
import { isSecretVariable } from "../core/secrets.ts";
import { MINUTE } from "../core/time.ts";
import { spawnOwned } from "../processes/spawn.ts";
import { plainLine, slug } from "./display.ts";
import { namesIn, readText, statOf } from "./files.ts";
import type { Source } from "./source.ts";
import { copyTree, inside, MAX_TREE_BYTES } from "./tree.ts";

export interface Installer {
  profile: Profile;
  env: NodeJS.ProcessEnv;
  /** Shows what is about to be installed, and asks. */
  confirm(details: string): Promise<boolean>;
  signal?: AbortSignal;
}

/** A private copy without links, so that what is shown is what is installed. */
export interface Fetched {
  folder: string;
  /** Beside `folder`, and removed with it. */
  scratch: string;
  /** The source, and its commit if it has one. */
  origin: string;
  /** From a file in the folder, or else at the top of its repository. */
  licence: string;
}

/** Nothing that is fetched runs. */
export async function withFetched<Result>(
  source: Source,
  installer: Installer,
  use: (fetched: Fetched) => Promise<Result>,
): Promise<Result> {
  await mkdir(installer.profile.folder, { recursive: true, mode: 0o700 });
  const scratch = await realpath(await mkdtemp(join(installer.profile.folder, "installing-")));
  try {
    const { root, path = "", commit } = await obtain(source, join(scratch, "raw"), installer);
    const bounds = inside(root);
    const chosen = await realpath(join(root, path)).catch(() => undefined);
    if (!chosen || !bounds(chosen)) throw new SetupError(`${source.location} has no folder ${path}.`);
    const folder = join(scratch, "copy", slug(basename(source.location).replace(/(\.git)?(#.*)?$/, "")) || "package");
    await copyTree(chosen, folder, bounds);
    const origin = source.location + (commit ? ` (commit ${commit})` : "");
    return await use({ folder, scratch, origin, licence: licenceIn(folder) ?? licenceIn(root) ?? "none stated" });
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

async function obtain(
  source: Source,
  root: string,
  installer: Installer,
): Promise<{ root: string; path?: string; commit?: string }> {
  if (source.kind === "folder") return { root: source.location };
  await mkdir(root);
  if (source.kind === "git") {
    const git = (...args: string[]): Promise<string> => runProgram("git", args, root, installer);
    // Unlike `clone --branch`, this takes a commit too.
    await git("init", "--quiet", "--template=");
    await git("fetch", "--quiet", "--depth=1", "--", source.url, source.ref ?? "HEAD");
    await git("checkout", "--quiet", "FETCH_HEAD");
    return { root, path: source.path, commit: await git("rev-parse", "--short=12", "HEAD") };
  }
  await runProgram("npm", ["pack", "--ignore-scripts", "--loglevel=error", source.spec], root, installer);
  const file = join(root, (await readdir(root))[0] ?? "");
  const { extract } = await import("tar");
  let size = 0;
  await extract({
    file,
    cwd: root,
    strip: 1,
    preserveOwner: false,
    filter(_path, entry): boolean {
      size += entry.size;
      return size <= MAX_TREE_BYTES && "type" in entry && entry.type === "File";
    },
  });
  if (size > MAX_TREE_BYTES) throw new SetupError(`It is larger than ${MAX_TREE_BYTES / 1e6} MB.`);
  await rm(file);
  return { root };
}

export function isRoostsSecret(variable: string): boolean {
  return /^(ROOST|FEISHU|LARK|OPENAI)/i.test(variable) && isSecretVariable(variable);
}

/** git and npm keep the user's own logins, and get none of Roost's. */
export async function runProgram(
  program: string,
  args: string[],
  cwd: string,
  { env, signal }: Pick<Installer, "env" | "signal">,
): Promise<string> {
  const passed = Object.entries(env).filter(([name]) => !isRoostsSecret(name));
  const result = await spawnOwned(program, args, {
    cwd,
    extendEnv: false,
    reject: false,
    stdin: "ignore",
    timeout: 5 * MINUTE,
    cancelSignal: signal,
    env: { ...Object.fromEntries(passed), GIT_TERMINAL_PROMPT: "0" },
  } as const);
  if (!result.failed) return result.stdout;
  if (result.code === "ENOENT") throw new SetupError(`This needs ${program}, which is not installed.`);
  throw new SetupError(`${program} ${args[0]} failed: ${plainLine(result.stderr || (result.shortMessage ?? ""), 500)}`);
}

/** The opening of the folder's licence file. */
export function licenceIn(folder: string): string | undefined {
  const file = namesIn(folder).find((name) => /^(licen[cs]e|copying)/i.test(name));
  if (!file) return undefined;
  try {
    return `${file}: ${readText(join(folder, file), inside(folder)).trim().slice(0, 100)}…`;
  } catch {
    return `see ${file}`;
  }
}

/** Whatever was at `target` goes away with `scratch`. */
export async function moveIntoPlace(folder: string, target: string, scratch: string): Promise<void> {
  await mkdir(dirname(target), { recursive: true, mode: 0o700 });
  if (statOf(target)) await rename(target, join(scratch, randomUUID()));
  await rename(folder, target);
}
