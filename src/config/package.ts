import { createRequire } from "node:module";
import { dirname, join } from "node:path";

const ROOT = dirname(createRequire(import.meta.url).resolve("lark-roost/package.json"));

/** A path inside Roost's own package, whether it runs from source or from the bundle. */
export function packagePath(...parts: string[]): string {
  return join(ROOT, ...parts);
}

/** What a running Roost goes on loading from. Whoever may write there has all of its rights. */
export function ownProgram(): string[] {
  return ["bin", "dist", "node_modules"].map((name) => packagePath(name));
}
