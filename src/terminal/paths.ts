import { readdirSync, statSync } from "node:fs";
import { userPath } from "../config/profile.ts";

/** Quoted, or with its spaces escaped, as terminals write a file that is dropped on them. */
const WORD = /"([^"\n]+)"|'([^'\n]+)'|((?:\\ |[^\s"'，。：；？！、（）])+)/g;
const PICTURE = /^(.+\.(?:png|jpe?g|webp|gif))(?!\w)/i;

/** The pictures that the text names. */
export function picturesIn(text: string, folder: string): string[] {
  const paths = [...text.matchAll(WORD)].flatMap(([, double, single, bare]) => {
    const [, name] = PICTURE.exec(double ?? single ?? unescaped(bare ?? "")) ?? [];
    return name ? userPath(name.replace(/^@/, ""), folder) : [];
  });
  return [...new Set(paths)].filter((path) => attempt(() => statSync(path).isFile()));
}

/** The words that a half-typed path could become. A folder's ends in a slash. */
export function pathsFrom(word: string, folder: string): string[] {
  const [, parent = "", start = ""] = /^(.*\/)?(.*)$/s.exec(unescaped(word)) ?? [];
  return (attempt(() => readdirSync(userPath(parent, folder), { withFileTypes: true })) ?? [])
    .filter(({ name }) => name.startsWith(start) && (start !== "" || !name.startsWith(".")))
    .map((entry) => (parent + entry.name).replaceAll(" ", "\\ ") + (entry.isDirectory() ? "/" : ""));
}

function unescaped(word: string): string {
  return word.replaceAll("\\ ", " ");
}

/** Most words are no path, and some are too long or odd for one. */
function attempt<Result>(look: () => Result): Result | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}
