import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { execa } from "execa";
import which from "which";
import { userPath } from "../../config/profile.ts";
import { SetupError } from "../../core/errors.ts";

const NATIVE = join("bin", process.platform === "win32" ? "lark-cli.exe" : "lark-cli");

/**
 * Finds the executable to spawn. The npm package puts a Node shim on PATH, which adds a Node start to every call and
 * does not pass signals on, so the native binary behind it is preferred.
 */
export async function locateLarkCli(command: string): Promise<string> {
  const found = await which(command.startsWith("~") ? userPath(command) : command, { nothrow: true });
  if (!found) {
    throw new SetupError(
      `Cannot find an executable "${command}". Run \`npm install -g @larksuite/cli\`, or set LARK_CLI to its path.`,
    );
  }
  const entry = resolve(found);
  const native = nativeBehind(entry);
  if (!native) return entry;
  // After an install without scripts, the shim downloads the binary on first use.
  if (!existsSync(native)) await execa(entry, ["--version"], { reject: false, timeout: 120_000 });
  return existsSync(native) ? native : entry;
}

function nativeBehind(entry: string): string | undefined {
  const target = realpathSync(entry);
  if (target.endsWith(join("scripts", "run.js"))) return join(dirname(target), "..", NATIVE);
  // Wrapper scripts (Windows, pnpm) are not links, but stand beside the package.
  const folder = dirname(entry);
  const modules = basename(folder) === ".bin" ? dirname(folder) : join(folder, "node_modules");
  const installed = join(modules, "@larksuite", "cli");
  return existsSync(installed) ? join(installed, NATIVE) : undefined;
}
