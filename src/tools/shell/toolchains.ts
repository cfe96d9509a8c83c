import { existsSync } from "node:fs";
import { delimiter, dirname, isAbsolute, join } from "node:path";
import { bestRealPath } from "../../config/folders.ts";
import { isWithin } from "../../core/file-access.ts";

/** What programs on the path lead to, where that is not beside them. */
const INSTALLS = [
  ...[".rustup", ".m2/repository", "go/pkg", ".local/lib"],
  ...["uv", "pipx", "mise", "fnm", "pnpm"].map((name) => `.local/share/${name}`),
];

/** The parts of `home` that hold the user's programs, such as `~/.nvm/versions/node/v22`. Real paths throughout. */
export function toolchainsIn(home: string, path: string = ""): string[] {
  const tooBroad = [home, join(home, ".local")];
  // A program's libraries lie beside its `bin`.
  const prefixes = path
    .split(delimiter)
    .filter(isAbsolute)
    .map(bestRealPath)
    .map((bin) => (/\/(bin|shims)$/.test(bin) && !tooBroad.includes(dirname(bin)) ? dirname(bin) : bin));
  return [...prefixes, ...INSTALLS.map((name) => join(home, name))].filter(
    (folder) => isWithin(folder, home) && !tooBroad.includes(folder) && existsSync(folder),
  );
}
