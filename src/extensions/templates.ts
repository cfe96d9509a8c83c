import { join } from "node:path";
import { namesIn, readText } from "../skills/files.ts";
import { splitFrontMatter } from "../skills/front-matter.ts";
import { isOn, type Shelf } from "./shelves.ts";

const TEMPLATE_FILE = /^([a-z][\w-]*)\.md$/i;
/** `$5.00` and `$100` are prices. */
const PLACEHOLDER = /\$(?:ARGUMENTS\b|@|([1-9])(?![.,]?\d))/g;
const WORD = /"([^"]*)"|“([^”]*)”|(\S+)/g;

export interface Template {
  name: string;
  path: string;
  shelf: Shelf;
}

export function templatesOn(shelf: Shelf): Template[] {
  const folder = join(shelf.folder, "prompts");
  return namesIn(folder).flatMap((file) => {
    const name = TEMPLATE_FILE.exec(file)?.[1]?.toLowerCase();
    return name && isOn(shelf, "prompts", name) ? { name, path: join(folder, file), shelf } : [];
  });
}

/** What the user typed is never lost: if the template has no place for all of it, it follows. */
export function expand({ path, shelf }: Template, args: string): string {
  const { body } = splitFrontMatter(readText(path, shelf.bounds));
  if (!body) throw new Error("it is empty");
  const words = [...args.matchAll(WORD)].map(([, quoted, curly, bare]) => quoted ?? curly ?? bare ?? "");
  const unused = new Set(words.keys());
  const text = body.replace(PLACEHOLDER, (_match, number?: string) => {
    if (number) unused.delete(Number(number) - 1);
    else unused.clear();
    return number ? (words[Number(number) - 1] ?? "") : args;
  });
  const rest = unused.size === words.length ? args : words.filter((_word, index) => unused.has(index)).join(" ");
  return rest ? `${text}\n\n${rest}` : text;
}
