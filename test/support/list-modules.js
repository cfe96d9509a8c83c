// Preloaded with `--import <this file>?<path>`: appends the file of every module that loads to that path.
import { appendFileSync } from "node:fs";
import { register } from "node:module";
import { fileURLToPath } from "node:url";
import { isMainThread } from "node:worker_threads";

if (isMainThread) register(import.meta.url);

export function load(url, context, next) {
  const list = decodeURIComponent(new URL(import.meta.url).search.slice(1));
  if (url.startsWith("file:")) appendFileSync(list, `${fileURLToPath(url)}\n`);
  return next(url, context);
}
