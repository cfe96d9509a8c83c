import { existsSync } from "node:fs";
import { cp, rm } from "node:fs/promises";
import { basename, join, relative } from "node:path";
import { realPath } from "../../config/folders.ts";
import { userPath } from "../../config/profile.ts";
import { decideFile, exposedProgram, isWithin } from "../../core/file-access.ts";
import { type LarkCall, valuesOf } from "../../core/lark-call.ts";
import { inputsOf, isFolder } from "../../core/lark-references.ts";
import { newFolderIn } from "../../media/files.ts";
import { codeFilesIn } from "../shell/code-files.ts";
import type { ToolContext } from "../tool.ts";

/** Whoever can write to the Drive folder chooses the names of the local files. */
const PULLS = /^drive \+(pull|sync)$/;

export interface Site {
  call: LarkCall;
  cwd: string;
  /** Moves what the call wrote, where it may not stay, and returns where each file went. */
  collect(isCutShort?: boolean): Promise<Map<string, string>>;
}

/** A command that mirrors a folder has to see the real one. */
export async function inRealFolder(call: LarkCall, context: ToolContext): Promise<Site> {
  const { workspace, files } = context;
  const checked = (path: string): string => {
    const folder = realPath(userPath(path, workspace));
    if (!isWithin(folder, workspace)) throw new Error(`Refused: ${path} is outside the workspace.`);
    if (files.secretStores.some((store) => isWithin(store, folder) || isWithin(folder, store)))
      throw new Error(`Refused: ${path} overlaps a secret store.`);
    return folder;
  };
  if (call.flags.some((flag) => inputsOf(flag, call))) throw new Error("Refused: give this command's values inline.");
  if (!call.flags.some((flag) => isFolder(flag, call))) checked(".");

  const pulls = PULLS.test(call.name) && files.access !== "full";
  // lark-cli follows no link out of its working folder.
  const cwd = pulls ? checked(valuesOf(call, "local-dir").at(-1) ?? ".") : workspace;
  if (pulls) await refuseCodeIn(cwd, context);
  const flags = call.flags.map((flag) =>
    isFolder(flag, call) ? { ...flag, value: relative(cwd, checked(flag.value)) || "." } : flag,
  );
  return { call: { ...call, flags }, cwd, collect: async () => (pulls ? moveCodeOut(cwd, context) : new Map()) };
}

async function refuseCodeIn(folder: string, { files }: ToolContext): Promise<void> {
  if (!existsSync(folder)) throw new Error(`There is no folder ${folder}. Make it first.`);
  const [code] =
    decideFile(folder, "write", files).verdict === "allow"
      ? [...(await codeFilesIn(folder)), ...exposedProgram({ ...files, folders: [folder] })]
      : [folder];
  if (code) throw new Error(`Refused: this could change ${code}, which runs as code. Use a folder of its own.`);
}

async function moveCodeOut(folder: string, { files }: ToolContext): Promise<Map<string, string>> {
  const moved = new Map<string, string>();
  for (const path of await codeFilesIn(folder)) {
    const destination = join(await newFolderIn(files.attachments, "lark"), basename(path));
    await cp(path, destination, { recursive: true });
    await rm(path, { recursive: true });
    moved.set(path, destination);
  }
  return moved;
}
