import { execa } from "execa";
import which from "which";
import { commandFor, type Profile } from "../config/profile.ts";
import type { Settings } from "../config/settings.ts";
import type { Finding } from "../core/finding.ts";
import { verbatim } from "../core/words.ts";

export interface KnownAgent {
  name: "claude" | "codex" | "pi";
  title: string;
  npmPackage: string;
  /** The arguments that ask for its login, and the command that makes one. Pi has no such question. */
  login?: { status: string[]; command: string };
}

const QUIETLY = { reject: false, stdin: "ignore", timeout: 20_000 } as const;
const LOGGED_OUT = /"loggedIn":\s*false|^Not logged in/m;

export const KNOWN_AGENTS: KnownAgent[] = [
  {
    name: "claude",
    title: "Claude Code",
    npmPackage: "@anthropic-ai/claude-code",
    login: { status: ["auth", "status", "--json"], command: "claude auth login" },
  },
  {
    name: "codex",
    title: "Codex",
    npmPackage: "@openai/codex",
    login: { status: ["login", "status"], command: "codex login" },
  },
  { name: "pi", title: "Pi", npmPackage: "@earendil-works/pi-coding-agent" },
];

/** The coding agents that run on this machine. */
export async function installedAgents(settings: Settings): Promise<(KnownAgent & { version: string })[]> {
  const found = await Promise.all(
    KNOWN_AGENTS.map(async (agent) => {
      const asked = await execa(settings.agents[agent.name], ["--version"], QUIETLY);
      return asked.failed ? [] : [{ ...agent, version: /\d+\.\d+\S*/.exec(asked.stdout + asked.stderr)?.[0] ?? "" }];
    }),
  );
  return found.flat();
}

export async function checkAgents(settings: Settings, profile: Profile): Promise<Finding[]> {
  const check = "agents";
  const installed = await installedAgents(settings);
  const findings = installed.map(
    ({ title, version }): Finding => ({ check, state: "ok", text: verbatim(`${title} ${version}`) }),
  );
  for (const [name, { command }] of Object.entries(settings.agents.acp))
    findings.push(await checkAcpAgent(name, command, name === settings.agent));
  const chosen = KNOWN_AGENTS.find(({ name }) => name === settings.agent);
  if (!chosen) return findings;
  if (installed.some(({ name }) => name === chosen.name)) return [...findings, ...(await checkLogin(chosen, settings))];
  const [install, other] = [`npm install -g ${chosen.npmPackage}`, commandFor(profile, "init --force")];
  return [
    {
      check,
      state: "fail",
      text: { en: `${chosen.title} is the chosen agent, but does not run.`, zh: `所选的 ${chosen.title} 无法运行。` },
      fix: {
        en: `Run \`${install}\`, or choose another with \`${other}\`.`,
        zh: `请运行 \`${install}\`，或用 \`${other}\` 另选一个。`,
      },
    },
    ...findings,
  ];
}

/** Only a warning, since an agent with a model provider of its own works without a login. */
export async function checkLogin({ name, title, login }: KnownAgent, settings: Settings): Promise<Finding[]> {
  if (!login) return [];
  const { all } = await execa(settings.agents[name], login.status, { ...QUIETLY, all: true });
  if (!LOGGED_OUT.test(all ?? "")) return [];
  const text = { en: `${title} is not logged in.`, zh: `${title} 尚未登录。` };
  const fix = {
    en: `Run \`${login.command}\`, unless its own settings give it a key.`,
    zh: `请运行 \`${login.command}\`；如果它自己的配置里已有密钥，可以忽略。`,
  };
  return [{ check: "agents", state: "warn", text, fix }];
}

/** There is no way to ask an ACP agent for its version, short of starting it. */
async function checkAcpAgent(name: string, [program = ""]: string[], isChosen: boolean): Promise<Finding> {
  const check = "agents";
  if (await which(program, { nothrow: true }))
    return { check, state: "ok", text: { en: `The agent ${name} is installed.`, zh: `智能体 ${name} 已安装。` } };
  return {
    check,
    state: isChosen ? "fail" : "warn",
    text: {
      en: `The agent ${name} needs \`${program}\`, which is not on PATH.`,
      zh: `智能体 ${name} 需要 \`${program}\`，但 PATH 中没有。`,
    },
    fix: {
      en: `Install it, or correct \`agents.acp.${name}.command\`.`,
      zh: `请安装，或修改 \`agents.acp.${name}.command\`。`,
    },
  };
}
