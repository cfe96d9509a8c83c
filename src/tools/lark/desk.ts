import { constants, existsSync, statSync } from "node:fs";
import { copyFile, mkdir, readdir, readFile, rm } from "node:fs/promises";
import { basename, dirname, join, relative, resolve } from "node:path";
import { realPath } from "../../config/folders.ts";
import { userPath } from "../../config/profile.ts";
import { decideFile, isWithin } from "../../core/file-access.ts";
import { type Flag, type LarkCall, valuesOf } from "../../core/lark-call.ts";
import { inputsOf, isOutput, pathsIn } from "../../core/lark-references.ts";
import { newFolderIn } from "../../media/files.ts";
import { makeScratchFolder } from "../../processes/scratch.ts";
import { MAX_TEXT_BYTES, readRegularFile } from "../disk.ts";
import { permittedPath, type ToolContext } from "../tool.ts";
import type { Site } from "./folders.ts";

/** `docs +script` keeps this beside a draft, and checks the draft against it. */
const DRAFT_PLAN = ".presentation-decision.json";

/**
 * The private folder in which one call runs. lark-cli finds files in more ways than a guard can list, and lets the
 * server name downloads. Here it finds only copies of what the file rules allowed, and overwrites nothing.
 */
export class Desk {
  /** The real path of each file that the call may read, by that of its copy. */
  readonly inputs = new Map<string, string>();
  /** All of the call's content, whether it is in the argv or in a file. */
  readonly texts: string[] = [];

  static async open(context: ToolContext): Promise<Desk> {
    return new Desk(await makeScratchFolder(), context);
  }

  private constructor(
    readonly folder: string,
    private readonly context: ToolContext,
  ) {}

  /** Copies in the files that the call names, and rewrites the call as it must read here. */
  async lay(call: LarkCall): Promise<Site> {
    const flags: Flag[] = [];
    for (const flag of call.flags) {
      flags.push({ ...flag, value: isOutput(flag) ? await this.#output(flag) : await this.#input(flag, call) });
    }
    for (const path of new Set(this.texts.flatMap(pathsIn))) await this.#mention(path);
    // Half a download is of no use.
    const collect: Site["collect"] = async (isCutShort) => (isCutShort ? new Map() : this.#collect(call));
    return { call: { ...call, flags }, cwd: this.folder, collect };
  }

  /** Moves out what the call wrote, and returns where each file went, by its path here. */
  async #collect(call: LarkCall): Promise<Map<string, string>> {
    const { workspace, files } = this.context;
    const mayReplace = valuesOf(call, "overwrite").at(-1) === "true";
    const saved = new Map<string, string>();
    let spare: string | undefined;
    for (const entry of await readdir(this.folder, { recursive: true, withFileTypes: true })) {
      const file = join(entry.parentPath, entry.name);
      const input = this.inputs.get(file);
      if (!entry.isFile() || (input && !mayReplace)) continue;
      if (input && (await readFile(file)).equals(await readFile(input))) continue;
      const name = relative(this.folder, file);
      let destination = this.#placeInWorkspace(join(workspace, name), mayReplace);
      if (!destination) {
        spare ??= await newFolderIn(files.attachments, "lark");
        destination = join(spare, name);
      }
      await mkdir(dirname(destination), { recursive: true });
      await copyFile(file, destination, constants.COPYFILE_FICLONE);
      saved.set(file, destination);
    }
    return saved;
  }

  close(): Promise<void> {
    return rm(this.folder, { recursive: true, force: true });
  }

  async #input(flag: Flag, call: LarkCall): Promise<string> {
    const inputs = inputsOf(flag, call);
    // "@alice, see above" is text.
    if (!inputs || (inputs.prefix === "@" && !this.#isFile(inputs.paths[0] ?? ""))) {
      for (const path of inputs?.paths ?? []) await this.#mention(path);
      this.texts.push(flag.value);
      return flag.value;
    }
    const names: string[] = [];
    for (const path of inputs.paths) {
      const real = await permittedPath(path, "read", this.context);
      if (!this.#isFile(real)) throw new Error(`--${flag.name}: ${path} is not a file.`);
      const name = this.#inWorkspace(path) ?? join(`input-${this.inputs.size}`, basename(path));
      const copy = await this.#copyIn(real, name);
      if (inputs.isContent) this.texts.push((await readRegularFile(copy, MAX_TEXT_BYTES)).toString());
      if (call.name === "docs +script") await this.#mention(join(dirname(name), DRAFT_PLAN));
      names.push(`./${name}`);
    }
    return inputs.prefix + names.join(",");
  }

  /** A path that cannot be rewritten. Newer versions of lark-cli follow one out of this folder, to `/tmp` and `~/files`. */
  async #mention(path: string): Promise<void> {
    const seen = userPath(path, this.folder);
    const isHere = isWithin(seen, this.folder);
    const source = isHere ? path : seen;
    if (!this.#isFile(source)) return;
    const real = await permittedPath(source, "read", this.context);
    if (isHere) await this.#copyIn(real, path);
  }

  async #output({ name, value }: Flag): Promise<string> {
    const path = this.#inWorkspace(value);
    if (path === undefined) throw new Error(`Refused: --${name} must be inside the workspace.`);
    if (statSync(join(this.context.workspace, path), { throwIfNoEntry: false })?.isDirectory())
      await mkdir(join(this.folder, path), { recursive: true });
    return value && (path || ".") + (value.endsWith("/") ? "/" : "");
  }

  async #copyIn(real: string, name: string): Promise<string> {
    const copy = resolve(this.folder, name);
    if (this.inputs.has(copy)) return copy;
    await mkdir(dirname(copy), { recursive: true });
    await copyFile(real, copy, constants.COPYFILE_FICLONE);
    this.inputs.set(copy, real);
    return copy;
  }

  #inWorkspace(path: string): string | undefined {
    const { workspace } = this.context;
    const named = userPath(path, workspace);
    return isWithin(named, workspace) ? relative(workspace, named) : undefined;
  }

  #placeInWorkspace(path: string, mayReplace: boolean): string | undefined {
    try {
      const real = realPath(path);
      const isFree = !existsSync(real) || (mayReplace && this.#isFile(real));
      return isFree && decideFile(real, "write", this.context.files).verdict === "allow" ? real : undefined;
    } catch {
      return undefined;
    }
  }

  /** Most candidates are ordinary text, which may be too long or odd for a path. */
  #isFile(path: string): boolean {
    const named = userPath(path, this.context.workspace);
    return existsSync(named) && statSync(named).isFile();
  }
}
