import JSON5 from "json5";
import * as z from "zod";
import { isTree } from "../../config/setting-tree.ts";
import { plainLine } from "../../skills/display.ts";
import { cachedReader } from "../../skills/files.ts";
import type { Shelf } from "../shelves.ts";

const SERVER_NAME = /^[\p{L}\p{N}_@][\p{L}\p{N}_@./ -]{0,63}$/u;

const word = z.union([z.string(), z.number(), z.boolean()], "must be text").transform(String);
const words = z.record(z.string(), word, "must be an object, in { }").default({});
const common = {
  description: z.string().optional(),
  /** Tools that run without asking; `*` is all. */
  autoApprove: z.array(z.string(), "must be a list of tool names").default([]),
  /** Other people's turns may use it too. */
  shared: z.boolean("must be true or false").default(false),
};
const local = z.object({
  command: z.string("must be the program to run").trim().min(1, "must not be empty"),
  args: z.array(word, "must be a list, in [ ]").default([]),
  env: words,
  cwd: z.string().optional(),
  ...common,
});
const remote = z.object({
  url: z.string("must be text").regex(/^(https?:\/\/|\$\{)/, "must start with https:// or http://"),
  type: z.string().optional(),
  headers: words,
  ...common,
});

export type ServerSettings = z.output<typeof local> | z.output<typeof remote>;

export interface Server {
  name: string;
  settings: ServerSettings;
  file: string;
  shelf: Shelf;
}

/** Each server stands or falls by itself: `check` throws what is wrong with it. */
export const readServers = cachedReader((text, path) => {
  const file: unknown = text.trim() ? JSON5.parse(text) : {};
  // VS Code says `servers`.
  const servers = isTree(file) && (Object.keys(file).length === 0 ? file : (file.mcpServers ?? file.servers));
  if (!isTree(servers)) throw new Error('it must have the form {"mcpServers": {"name": {…}}}');
  return Object.entries(servers)
    .filter(([, entry]) => !(isTree(entry) && (entry.disabled === true || entry.enabled === false)))
    .map(([name, entry]) => {
      const checked = checkServer(name, entry);
      const check = (): ServerSettings => {
        if (typeof checked === "string") throw new Error(`${path}: server "${name}": ${checked}`);
        return checked;
      };
      return { name, check };
    });
});

function checkServer(name: string, entry: unknown): ServerSettings | string {
  if (!SERVER_NAME.test(name)) return "its name must be at most 64 letters, digits, - and _";
  if (!isTree(entry) || "url" in entry === "command" in entry) return 'it needs either "command" or "url"';
  const { data, error } = ("url" in entry ? remote : local).safeParse(entry);
  if (!data) return error.issues.map(({ path, message }) => `"${path.join(".")}" ${message}`).join("; ");
  return { ...data, description: data.description && plainLine(data.description, 200) };
}
