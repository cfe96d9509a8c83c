import type { Flag, LarkCall } from "./lark-call.ts";

const INPUT_FLAG = /^(file|image|video|video-cover|audio|attach|.+-file)$/;
const OUTPUT_FLAG = /^output(-dir|-path|-name)?$/;
const FOLDER_FLAG = /^(local-dir|dir|project-path|source-path)$/;
const FOLDER_COMMAND = /^apps \+(html-publish|env-pull|plugin-)/;
const UPLOADED_KEY = /^(img|file)_[\w-]+$/;

/** `path="@a.png"`, `"file_path": "a.png"`, `["a.png"]` and `![](@a.png)`. */
const NESTED_PATH = /(?<=[=:[,]\s{0,9}["'])[^"'\n]{1,1000}(?=["'])|(?<=\]\(\s{0,9}<?)[^<>()\n]{1,1000}(?=[>)])/g;
const PICTURE_TAG = /<(?:img|image|source)\b(?:"[^"]*"|'[^']*'|[^<>"'])*/gi;
const ATTRIBUTE = /\b(?:href|src|url)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"']+))/gi;
const LINK_TARGET = /\]\(\s*<?([^\s>)]+)/g;
const LINK_DEFINITION = /^ {0,3}\[[^\]\n]+\]:\s*<?([^\s>]+)/gm;
const CHARACTER = /\\u([\da-f]{4})|\\(["\\/nrt])|&#x([\da-f]{1,5});?|&#(\d{1,6});?/gi;

/** A flag's value as `prefix` and then local files: `@a.md`, `image=a.png`, `a.pdf,b.pdf`. */
export interface Inputs {
  prefix: string;
  paths: string[];
  /** lark-cli reads the file as the flag's value, so that it may name further files and pictures. */
  isContent: boolean;
}

export function inputsOf({ name, value }: Flag, call: LarkCall): Inputs | undefined {
  if (/^\s*@(?!@)/.test(value)) return { prefix: "@", paths: [barePath(value)], isContent: true };
  if (!INPUT_FLAG.test(name) || value === "" || isRemoteMedia(value, call)) return undefined;
  const prefix = call.name.includes("+") ? "" : (/^\w+=/.exec(value)?.[0] ?? "");
  const paths = name === "attach" ? value.split(",") : [value.slice(prefix.length)];
  return { prefix, paths: paths.map((path) => path.trim()), isContent: name.endsWith("-file") };
}

export function isOutput({ name }: Flag): boolean {
  return OUTPUT_FLAG.test(name);
}

export function isFolder({ name }: Flag, call: LarkCall): boolean {
  return FOLDER_FLAG.test(name) || (name === "path" && FOLDER_COMMAND.test(call.name));
}

/** Whether lark-cli chooses the files itself, as when it mirrors a folder. */
export function worksOnFolder(call: LarkCall): boolean {
  return FOLDER_COMMAND.test(call.name) || call.flags.some((flag) => isFolder(flag, call));
}

/** Everything in a document, a mail or JSON that lark-cli could take for a local file. Most of it is not one. */
export function pathsIn(text: string): string[] {
  const found = readings(text).flatMap((reading) => reading.match(NESTED_PATH) ?? []);
  return [...new Set(found.map(barePath))];
}

/** The addresses that a call makes lark-cli, Feishu or a reader's client fetch. `texts` is all of its content. */
export function addressesFetchedBy(call: LarkCall, texts: string[]): string[] {
  const media = call.flags
    .filter(({ name, value }) =>
      name === "url" ? call.name === "docs +resource-update" : INPUT_FLAG.test(name) && isRemoteMedia(value, call),
    )
    .map(({ value }) => value);
  const all = [...media, ...texts.flatMap(readings).flatMap(picturesIn)].map((address) => address.trim());
  return [...new Set(all.filter((address) => /^(https?:|\/\/)/i.test(address) || isDisguised(address)))];
}

/** With an entity or an escape ahead of its path, an address could lead to one host here and another in lark-cli. */
export function isDisguised(address: string): boolean {
  return /^(?!@|data:)(?:https?:\/\/)?[^/?#]*(?:&[#\w]|\\[^"nrt]|[\t\n\r])/i.test(address);
}

/** Go trims one more kind of space than JavaScript does. */
function barePath(text: string): string {
  return text.replaceAll("\u0085", " ").trim().replace(/^@/, "").trim();
}

function isRemoteMedia(value: string, call: LarkCall): boolean {
  return call.name.startsWith("im +") && (UPLOADED_KEY.test(value) || /^https?:\/\//.test(value));
}

function picturesIn(text: string): string[] {
  const attributes = (text.match(PICTURE_TAG) ?? []).flatMap((tag) => [...tag.matchAll(ATTRIBUTE)]);
  // Alt text may hold brackets and links, so every target up to the end of a picture's paragraph counts.
  const paragraphs = text.split(/\n[ \t]*\n/).filter((paragraph) => paragraph.includes("!["));
  const inline = paragraphs.flatMap((each) => [...each.slice(each.indexOf("![")).matchAll(LINK_TARGET)]);
  const defined = paragraphs.length > 0 ? [...text.matchAll(LINK_DEFINITION)] : [];
  return [...attributes, ...inline, ...defined].map(([, ...groups]) => groups.find(Boolean) ?? "");
}

/** The text as it stands, and as it reads inside JSON or XML, which may hold JSON again. */
export function readings(text: string): string[] {
  const once = unescaped(text);
  return [...new Set([text, once, unescaped(once)])];
}

function unescaped(text: string): string {
  return text.replace(CHARACTER, (_, unit?: string, char?: string, hex?: string, decimal?: string) =>
    char ? JSON.parse(`"\\${char.toLowerCase()}"`) : String.fromCodePoint(Number(decimal ?? `0x${unit ?? hex}`)),
  );
}
