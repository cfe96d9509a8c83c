import { mkdirSync, rmdirSync } from "node:fs";
import { succeeds } from "../../core/errors.ts";

const made = new Set<string>();
let commands = 0;

/**
 * Linux can protect only a path that exists, so empty folders, which git passes over, stand in for missing ones until
 * every command has called the returned function. The runtime's own appear while the next command is being prepared.
 */
export function standInFor(paths: string[]): () => void {
  commands++;
  for (const path of paths) if (succeeds(() => mkdirSync(path))) made.add(path);
  return () => {
    if (--commands > 0) return;
    // Fails, as intended, if the user has put something there.
    for (const path of made) succeeds(() => rmdirSync(path));
    made.clear();
  };
}
