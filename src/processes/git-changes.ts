import { copyFile, cp, mkdir, realpath, rm } from "node:fs/promises";
import { devNull } from "node:os";
import { join, resolve } from "node:path";
import { isWithin } from "../core/file-access.ts";
import { oneLine } from "../core/text.ts";
import { Trouble } from "../core/words.ts";
import { makeScratchFolder } from "./scratch.ts";
import { spawnOwned } from "./spawn.ts";

const TIMEOUT_MS = 30_000;
const MAX_BYTES = 10_000_000;
/** These decide what counts as a change, and name no program. */
const CARRIED_OVER = "^core\\.(autocrlf|eol|filemode|ignorecase|symlinks|excludesfile|precomposeunicode)$";

export interface Changes {
  summary: string;
  patch: string;
}

/**
 * What differs from the last commit, new files included. A repository can make git run programs in many ways (filters,
 * diff drivers, hooks, a file monitor, fetching what is missing), and an agent may have written to it. So git is given
 * an empty repository of ours, which borrows only the objects and a copy of the index.
 */
export async function changesIn(folder: string, signal: AbortSignal): Promise<Changes> {
  const inRepository = git(folder, { HOME: process.env.HOME, XDG_CONFIG_HOME: process.env.XDG_CONFIG_HOME }, signal);
  const paths = ["objects", "index", "info/exclude"].flatMap((name) => ["--git-path", name]);
  const facts = await inRepository(["rev-parse", "--show-object-format", "--show-toplevel", ...paths]);
  const [format = "", top = "", objects = "", index = "", exclude = ""] = facts.split("\n");
  if (!isWithin(folder, await realpath(top))) throw failure("the repository's work tree is elsewhere");
  const head = await inRepository(["rev-parse", "--verify", "--quiet", "HEAD"]).catch(() => undefined);
  const carried = await inRepository(["config", "--get-regexp", CARRIED_OVER]).catch(() => "");

  const own = await makeScratchFolder();
  try {
    const isolated = { GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: "1", HOME: process.env.HOME, GIT_DIR: own };
    await git(own, isolated, signal)(["init", "--quiet", "--bare", "--template=", `--object-format=${format}`]);
    await mkdir(join(own, "info"));
    // A new repository has neither.
    await Promise.allSettled([
      // git looks into a file of unchanged size and time only if the index is no newer than it.
      cp(resolve(folder, index), join(own, "index"), { preserveTimestamps: true }),
      copyFile(resolve(folder, exclude), join(own, "info", "exclude")),
    ]);

    const borrowing = {
      ...isolated,
      GIT_WORK_TREE: top,
      GIT_ALTERNATE_OBJECT_DIRECTORIES: resolve(folder, objects),
      GIT_LITERAL_PATHSPECS: "1",
    };
    const options = carried.split("\n").flatMap((line) => (line ? ["-c", line.replace(" ", "=")] : []));
    const run = git(folder, borrowing, signal, [...options, "-c", "core.quotepath=false"]);
    // A name that ends in a slash is a repository of its own.
    const added = (await run(["ls-files", "-z", "--others", "--exclude-standard"]))
      .split("\0")
      .filter((name) => name && !name.endsWith("/"));
    if (added.length > 0)
      await run(["add", "--intent-to-add", "--pathspec-from-file=-", "--pathspec-file-nul"], added.join("\0"));
    const base = head ?? (await run(["hash-object", "-t", "tree", "--stdin"]));
    const diff = (...flags: string[]): Promise<string> =>
      run(["diff", "--relative", "--ignore-submodules=dirty", ...flags, base, "--", "."]);
    return { summary: await diff("--stat=70,50,50"), patch: await diff() };
  } finally {
    await rm(own, { recursive: true, force: true });
  }
}

function git(
  cwd: string,
  env: NodeJS.ProcessEnv,
  cancelSignal: AbortSignal,
  options: string[] = [],
): (args: string[], input?: string) => Promise<string> {
  const limits = { timeout: TIMEOUT_MS, maxBuffer: MAX_BYTES, cancelSignal };
  return async (args, input = "") => {
    const settings = {
      cwd,
      env: { ...env, PATH: process.env.PATH },
      extendEnv: false,
      reject: false,
      input,
      ...limits,
    } as const;
    const result = await spawnOwned<{ reject: false }>("git", [...options, ...args], settings);
    if (result.isMaxBuffer) throw new Trouble({ en: "The changes are over 10 MB.", zh: "改动超过了 10 MB。" });
    if (result.failed) throw failure(result.stderr || result.code || "it took too long");
    return result.stdout;
  };
}

function failure(why: string): Trouble {
  return new Trouble({ en: `git cannot show the changes: ${oneLine(why)}`, zh: `git 无法显示改动：${oneLine(why)}` });
}
