import { parseDocument } from "yaml";
import * as z from "zod";
import { plainLine } from "./display.ts";
import { splitFrontMatter } from "./front-matter.ts";

/** The limit of the SKILL.md standard. */
const MAX_DESCRIPTION = 1024;
const MAX_HEADER = 20_000;
const LOOSE_FIELD = /^([\w-]+)[ \t]*[:：][ \t]*(?:[>|][+-]?$)?(.*(?:\n+[ \t].*)*)/gm;

const field = z
  .union([z.string(), z.array(z.string()).transform((items) => items.join("; "))])
  .transform((text) => plainLine(text, MAX_DESCRIPTION) || undefined)
  .optional()
  .catch(undefined);
const fields = z.object({ name: field, description: field, license: field });

export type Summary = z.output<typeof fields> & { description: string };

/** What a skill or a template says of itself. Without a description, its first line of prose serves. */
export function summaryOf(text: string): Summary {
  const { header, body } = splitFrontMatter(text);
  if (header.length > MAX_HEADER) throw new Error(`its front matter is over ${MAX_HEADER} characters long`);
  const [loose, strict] = [looseEntries(header), yamlEntries(header)].map((entries) =>
    fields.parse(Object.fromEntries(entries.map(([key, value]) => [key.toLowerCase(), value]))),
  );
  if (!header && /^-{3}[ \t]*\n[\w-]+:/.test(body)) throw new Error("its front matter has no closing ---");
  const opening = /^[^#\s-].*/m.exec(body)?.[0] ?? body;
  return {
    name: strict?.name ?? loose?.name,
    description: strict?.description ?? loose?.description ?? plainLine(opening, 200),
    license: strict?.license ?? loose?.license,
  };
}

function yamlEntries(header: string): [string, unknown][] {
  const document = parseDocument(header, { schema: "failsafe", uniqueKeys: false });
  try {
    return document.errors.length > 0 ? [] : Object.entries(document.toJS() ?? {});
  } catch {
    // A value that begins with `*` is taken for an alias.
    return [];
  }
}

/** Many published skills are not valid YAML, as with `description: Use when: …`. */
function looseEntries(header: string): [string, unknown][] {
  return [...header.matchAll(LOOSE_FIELD)].map(([, key = "", value = ""]) => [
    key,
    value.trim().replace(/^(["'])(.*)\1$/s, "$2"),
  ]);
}
