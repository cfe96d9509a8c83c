import { basename } from "node:path";
import { ALLOW, type Verdict } from "../../core/access.ts";
import { decideFile, isWithin } from "../../core/file-access.ts";
import type { Action, Rules, Setup } from "./driver.ts";

const OWN_PROGRAMS = ["lark-cli", "roost"];
const WRAPPERS = String.raw`(?:(?:\w+=\S*|-\S+|\d+|sudo|env|exec|command|nohup|time|timeout|xargs|npx|node|\S*sh)\s+)*`;

/** Paths in `action` are absolute, with links resolved. */
export function decideAction(action: Action, { rules, home }: Pick<Setup, "rules" | "home">): Verdict {
  if (rules.access === "full" || action.kind === "harmless") return ALLOW;
  if (action.kind === "command") return decideCommand(action, rules, home);
  if (action.kind === "other") return approvalFor(action);

  const { kind, paths, diff } = action;
  if (paths.length === 0 && kind === "read") return approvalFor(action);
  const verdicts = paths.map((path) => {
    const store = rules.secretStores.find((candidate) => candidate !== path && isWithin(candidate, path));
    return store ? refuse(`${path} holds the secret store ${store}`) : decideFile(path, kind, rules);
  });
  const refusal = verdicts.find(({ verdict }) => verdict === "refuse");
  if (refusal) return refusal;
  if (kind === "write" && rules.access === "read-only") return refuse("access is read-only");
  const question = verdicts.find((verdict) => verdict.verdict === "ask");
  if (question) return { ...question, detail: fileDetail(paths, diff) };
  return paths.length > 0 ? ALLOW : approvalFor(action);
}

export function approvalFor(action: Action): Verdict {
  const ask = (en: string, zh: string, detail: string): Verdict => ({
    verdict: "ask",
    title: { en, zh },
    detail,
    decider: "owner",
  });
  switch (action.kind) {
    case "harmless":
      return ALLOW;
    case "command":
      return ask("Run this command?", "要运行这条命令吗？", action.command);
    case "other":
      return ask("Let the agent use this tool?", "允许智能体使用这个工具吗？", action.detail);
    case "read":
      return ask("Read this?", "允许读取这些内容吗？", fileDetail(action.paths, action.diff));
    case "write":
      return ask("Make this change?", "允许进行这项修改吗？", fileDetail(action.paths, action.diff));
  }
}

function decideCommand(action: Extract<Action, { kind: "command" }>, rules: Rules, home: string): Verdict {
  // Reading a command catches only the plain cases. The rest is up to the sandbox, or to the person who is asked.
  const line = action.command.replace(/["'\\]/g, "").replace(/(?:~|\$HOME|\$\{HOME\})(?=\/)/g, () => home);
  const programs = [...line.matchAll(new RegExp(String.raw`(?:^|[;&|(\n\x60])\s*${WRAPPERS}([^\s;&|)\x60]+)`, "g"))];
  const isOwn = (path: string): boolean =>
    OWN_PROGRAMS.includes(basename(path)) || rules.forbiddenPrograms.includes(path);
  if (programs.some(([, path = ""]) => isOwn(path))) return refuse("lark-cli and roost may not be run directly");
  if (action.isSandboxed) return ALLOW;

  const isSecret = (path: string): boolean =>
    !isWithin(path, rules.attachments) && rules.secretStores.some((store) => isWithin(path, store));
  const secret = line.split(/[\s;&|()<>=`]+/).find((word) => word.startsWith("/") && isSecret(word));
  if (secret) return refuse(`${secret} is in a secret store`);
  if (rules.access === "read-only") return refuse("access is read-only, and this command would have no sandbox");
  return rules.isMember ? refuse("a member's commands run only in a sandbox") : approvalFor(action);
}

function refuse(reason: string): Verdict {
  return { verdict: "refuse", reason };
}

function fileDetail(paths: string[], diff: string | undefined): string {
  return [paths.join("\n"), diff].filter(Boolean).join("\n\n");
}
