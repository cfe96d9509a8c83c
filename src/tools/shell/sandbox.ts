import { existsSync, lstatSync } from "node:fs";
import { mkdir, realpath, rm } from "node:fs/promises";
import { createRequire } from "node:module";
import { homedir, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { SandboxManager } from "@anthropic-ai/sandbox-runtime";
import { execa } from "execa";
import which from "which";
import { bestRealPath } from "../../config/folders.ts";
import { messageOf } from "../../core/errors.ts";
import { exposedProgram, isWithin, RUNS_AS_CODE } from "../../core/file-access.ts";
import { oneLine } from "../../core/text.ts";
import { makeScratchFolder } from "../../processes/scratch.ts";
import type { ToolContext } from "../tool.ts";
import { codeFilesIn } from "./code-files.ts";
import { standInFor } from "./stand-ins.ts";
import { toolchainsIn } from "./toolchains.ts";

/** The sandbox runtime makes these writable for its makers' own agent. */
const WRITABLE_BY_DEFAULT = ["/tmp/claude", "/private/tmp/claude", "~/.npm/_logs", "~/.claude/debug"];
/** The runtime reads a path with one of these as a pattern, and would not protect it. */
const PATTERN_CHARACTER = /[*?[\]]/;
/** Every command starts through a program in here. Roost is often installed in the home folder, which is hidden. */
const RUNTIME = dirname(createRequire(import.meta.url).resolve("@anthropic-ai/sandbox-runtime/package.json"));

let prepared: Promise<string | undefined> | undefined;

export interface Confined {
  /** A line for a shell to run. */
  line: string;
  /** The command's own temporary folder. */
  temp: string;
  /** Call when the command has ended. Resolves to any new files that run as code, which Linux cannot prevent. */
  release(): Promise<string[]>;
}

/** Resolves to why there is no sandbox on this machine, or to nothing. Only a trial shows that one may be made. */
export function whyNoSandbox(): Promise<string | undefined> {
  prepared ??= prepareSandbox();
  return prepared;
}

async function prepareSandbox(): Promise<string | undefined> {
  if (process.platform !== "linux" && process.platform !== "darwin") return "this system has none";
  const bwrapPath = (await which("bwrap", { nothrow: true })) ?? undefined;
  if (process.platform === "linux" && !bwrapPath) return "bubblewrap is not installed";
  // Without `initialize` the runtime starts no proxy, so nothing at all leads out of the sandbox.
  SandboxManager.updateConfig({
    network: { allowedDomains: [], deniedDomains: [] },
    filesystem: { denyRead: [], allowWrite: [], denyWrite: [] },
    bwrapPath,
    // Its own search for files to protect covers Roost's working folder, not the workspace.
    mandatoryDenySearchDepth: 1,
  });
  const [weakness] = SandboxManager.checkDependencies().warnings;
  if (weakness) return weakness;
  try {
    const line = await SandboxManager.wrapWithSandbox("true");
    const trial = await execa("/bin/sh", ["-c", line], { reject: false, stdin: "ignore", timeout: 20_000 });
    SandboxManager.cleanupAfterCommand();
    return trial.failed ? oneLine(trial.stderr || "it did not start") : undefined;
  } catch (error) {
    return messageOf(error);
  }
}

/** Resolves to a reason if these folders cannot be protected. */
export async function confine(
  bash: string,
  script: string,
  { PATH }: NodeJS.ProcessEnv,
  { files, starter }: ToolContext,
): Promise<Confined | string> {
  const folders = files.folders.filter((folder) => existsSync(folder));
  const findCode = async (): Promise<string[]> => (await Promise.all(folders.map(codeFilesIn))).flat();
  const code = [...(await findCode()), ...exposedProgram(files).filter((path) => existsSync(path))];
  const home = bestRealPath(homedir());
  const hidden = [
    ...files.secretStores,
    home,
    // Other calls pass their files through here.
    await realpath(tmpdir()),
  ];
  const inHome = [...files.approved, ...(starter.role === "owner" ? toolchainsIn(home, PATH) : [])].filter((path) =>
    isWithin(path, home),
  );
  // Naming a path as readable would open a secret store that it lies in, or close a workspace to writing.
  const shown = [...inHome, RUNTIME]
    .filter((path) => !PATTERN_CHARACTER.test(path))
    .filter((path) => !files.secretStores.some((store) => isWithin(path, store)))
    .filter((path) => !folders.some((folder) => isWithin(folder, path) || isWithin(path, folder)));
  const odd = [...folders, ...code, ...hidden].find((path) => PATTERN_CHARACTER.test(path));
  if (odd) return `it cannot protect a path with * ? [ or ] in it, such as ${odd}`;
  // A mount would hold what the link leads to, and leave the link free to be replaced.
  const link = code.find((path) => lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink());
  if (link && process.platform === "linux") return `it cannot protect ${link}, which is a link`;

  const atTop = folders.flatMap((folder) => [...RUNS_AS_CODE].map((name) => join(folder, name)));
  const stores = files.secretStores.filter((store) => folders.some((folder) => isWithin(store, folder)));
  await mkdir(files.attachments, { recursive: true, mode: 0o700 });
  const temp = await makeScratchFolder();
  const removeStandIns = standInFor(process.platform === "linux" ? atTop : []);
  const tidy = (): Promise<void> => {
    removeStandIns();
    return rm(temp, { recursive: true, force: true }).catch(() => undefined);
  };
  const filesystem = {
    allowWrite: [...folders, temp],
    denyWrite: [...code, ...atTop, ...stores, ...WRITABLE_BY_DEFAULT],
    denyRead: hidden,
    allowRead: [...folders, ...shown, temp, files.attachments],
  };
  const line = await SandboxManager.wrapWithSandbox(script, bash, { filesystem }).catch(async (error) => {
    await tidy();
    throw error;
  });
  return {
    line,
    temp,
    async release(): Promise<string[]> {
      SandboxManager.cleanupAfterCommand();
      await tidy();
      return (await findCode()).filter((path) => !code.includes(path) && !folders.includes(dirname(path)));
    },
  };
}
