import { createRequire } from "node:module";
import { dirname, join } from "node:path";

/** A path inside Roost's own package, whether it runs from source or from the bundle. */
export function packagePath(...parts: string[]): string {
  return join(dirname(createRequire(import.meta.url).resolve("lark-roost/package.json")), ...parts);
}
