import { execaSync } from "execa";

/** Commits all that is in the folder, and returns the commit's short id. */
export function commit(folder) {
  const options = { cwd: folder, env: { PATH: process.env.PATH, HOME: folder }, extendEnv: false };
  const git = (...args) =>
    execaSync("git", ["-c", "user.name=Test", "-c", "user.email=t@example.com", ...args], options);
  git("init", "--quiet");
  git("add", ".");
  git("commit", "--quiet", "-m", "change");
  return git("rev-parse", "--short=12", "HEAD").stdout;
}
