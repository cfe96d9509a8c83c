import { readFile } from "node:fs/promises";
import { join, posix } from "node:path";
import * as z from "zod";
import { writePrivate } from "../config/private-file.ts";
import type { Profile } from "../config/profile.ts";
import { messageOf } from "../core/errors.ts";
import { parseJson } from "../core/text.ts";
import type { LarkCli } from "../lark/cli/program.ts";
import { plainLine } from "./display.ts";
import { SKILL_FILE, type Skill } from "./skill.ts";

/** Whole, the descriptions would add some 5,000 tokens to every prompt. Each begins with what the skill is for. */
const DESCRIPTION_LENGTH = 120;
const SKILL_PATH = /^\w[\w-]*(\/[^/\\\0]+)+$/;

const listing = z.object({ skills: z.array(z.object({ name: z.string(), description: z.string() })).min(1) });
const copy = z.object({ version: z.string(), text: z.string() });

/** The skills inside lark-cli. Each answer is kept with its version, and an older one serves if a new one cannot be had. */
export class LarkSkills {
  readonly #folder: string;
  skills: Skill[] = [];
  /** Why the list is old or missing. */
  problem: string | undefined;

  constructor(
    private readonly cli: Pick<LarkCli, "run">,
    private readonly version: string,
    profile: Pick<Profile, "folder">,
  ) {
    this.#folder = join(profile.folder, "cache", "skills");
  }

  /** Takes up the last good list, of whatever version, to serve while `load` is under way. */
  async restore(): Promise<void> {
    const kept = await this.#kept(["list"]);
    if (kept) this.skills = parseListing(kept.text);
  }

  /** With `anew`, lark-cli is asked even if its version is the same. Never rejects. */
  async load(anew: boolean = false): Promise<void> {
    const { value = [], problem } = await this.#answer(["list"], anew, parseListing);
    this.skills = value;
    const standIn = value.length > 0 ? "the last good copy is in use" : "they are missing";
    this.problem = problem && `lark-cli's skills could not be read (${problem}), so ${standIn}.`;
  }

  /** `path` may lead into a sibling, as in `../lark-shared/SKILL.md`. */
  async read(name: string, path: string = SKILL_FILE, anew: boolean = false): Promise<string> {
    const target = posix.join(name, path);
    if (!SKILL_PATH.test(target)) throw new Error(`${path} is not a file of a skill`);
    const { value, problem } = await this.#answer(["read", target], anew, (text) => text);
    if (value === undefined || (problem && anew)) throw new Error(`${target}: ${problem}`);
    return problem ? `[An older copy, since lark-cli failed: ${problem}]\n${value}` : value;
  }

  #fileFor(args: string[]): string {
    return join(this.#folder, `${encodeURIComponent(args.join(" "))}.json`);
  }

  async #kept(args: string[]): Promise<z.output<typeof copy> | undefined> {
    return copy.safeParse(parseJson(await readFile(this.#fileFor(args), "utf8").catch(() => ""))).data;
  }

  async #answer<Value>(
    args: string[],
    anew: boolean,
    parse: (text: string) => Value,
  ): Promise<{ value?: Value; problem?: string }> {
    const kept = await this.#kept(args);
    if (kept?.version === this.version && !anew) return { value: parse(kept.text) };
    try {
      const text = await this.cli.run(["skills", ...args], { timeoutMs: 20_000 });
      const value = parse(text);
      writePrivate(this.#fileFor(args), JSON.stringify({ version: this.version, text }));
      return { value };
    } catch (error) {
      return { value: kept && parse(kept.text), problem: plainLine(messageOf(error)) };
    }
  }
}

function parseListing(text: string): Skill[] {
  const skills = listing.safeParse(parseJson(text)).data?.skills;
  if (!skills) throw new Error("`lark-cli skills list` listed none");
  return skills.map(({ name, description }) => ({ name, description: plainLine(description, DESCRIPTION_LENGTH) }));
}
