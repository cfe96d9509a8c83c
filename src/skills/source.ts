import { userPath } from "../config/profile.ts";
import { SetupError } from "../core/errors.ts";
import { statOf } from "./files.ts";

/** `location` can be parsed again later, from any folder. */
export type Source = { location: string } & (
  | { kind: "folder" }
  | { kind: "npm"; spec: string }
  | { kind: "git"; url: string; ref?: string; path?: string }
);

const NPM = /^npm:((?:@\w[\w.-]*\/)?\w[\w.-]*(?:@[\w.^~<>=*+ -]+)?)$/;
const GIT_URL = /^(?:git\+)?((?:(?:https?|ssh|file):\/\/|\w[\w.-]*@\w[\w.-]*:)[^#\s]+)(?:#(\w[\w./-]*))?$/;
const GITHUB = /^(?:github:)?(\w[\w-]*\/[\w.-]+?)(?:\.git)?(?:#(\w[\w./-]*))?$/;
/** As copied from a browser. */
const GITHUB_PAGE = /^(https:\/\/github\.com\/[\w.-]+\/[\w.-]+)\/(?:tree|blob)\/(\w[\w.-]*)\/?(.*?)(?:\/?SKILL\.md)?$/;

export function parseSource(text: string): Source {
  const path = userPath(text);
  const local = text.trim() ? statOf(path) : undefined;
  if (local?.isDirectory()) return { kind: "folder", location: path };
  if (local && /\.(tgz|tar\.gz)$/.test(path)) return { kind: "npm", location: path, spec: path };

  const [, spec] = NPM.exec(text) ?? [];
  if (spec) return { kind: "npm", location: text, spec };
  if (/^(git\+)?(https?:\/\/[^/]*|ssh:\/\/[^/]*:[^/]*)@/.test(text))
    throw new SetupError("The address holds a login, which would be stored and shown. Use git's credential helper.");
  const [, url, ref, below] = GITHUB_PAGE.exec(text) ?? GIT_URL.exec(text) ?? [];
  if (url) return { kind: "git", location: text, url, ref, path: below };
  const [, repository, branch] = GITHUB.exec(text) ?? [];
  if (repository) return parseSource(`https://github.com/${repository}.git${branch ? `#${branch}` : ""}`);
  throw new SetupError(
    `${JSON.stringify(text)} is not a source. Name a folder, a .tgz file, a git URL, owner/repository or npm:name.`,
  );
}
