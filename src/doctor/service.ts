import { existsSync } from "node:fs";
import { commandFor, type Profile } from "../config/profile.ts";
import { messageOf } from "../core/errors.ts";
import type { Finding } from "../core/finding.ts";
import type { Status } from "../core/status.ts";
import type { Words } from "../core/words.ts";
import { examineApart } from "../resident/examine-apart.ts";
import { MANAGERS } from "../service/managers.ts";
import { environmentOf } from "../service/plan.ts";
import { installedService, lastFailure, type Service } from "../service/record.ts";

/** What would fail with the service's own PATH, Node, proxies and keys, each with its fix. */
export async function troubleInService(service: Service, env: NodeJS.ProcessEnv): Promise<string[]> {
  if (!existsSync(service.script)) return [`${service.script} is gone.`];
  try {
    const findings = await examineApart({
      command: ["node", service.script],
      flags: ["--essentials"],
      env: environmentOf(service, env),
      cwd: existsSync(service.userHome) ? service.userHome : undefined,
    });
    return findings.flatMap(({ state, text, fix }) =>
      state === "fail" ? [[text, fix].filter(Boolean).join(" ")] : [],
    );
  } catch (error) {
    return [messageOf(error)];
  }
}

export async function checkService(profile: Profile, env: NodeJS.ProcessEnv): Promise<Finding> {
  const check = "service";
  const service = installedService(profile);
  const install = `\`${commandFor(profile, "service install")}\``;
  if (!service) {
    const text = {
      en: "No service brings Roost back after a crash or a reboot.",
      zh: "未安装服务，崩溃或重启后 Roost 不会自动运行。",
    };
    return { check, state: "off", text, fix: { en: `${install} adds one.`, zh: `可运行 ${install}。` } };
  }
  const gone = MANAGERS[service.manager].files(service).filter(({ path }) => !existsSync(path));
  const trouble = [...gone.map(({ path }) => `${path} is gone.`), ...(await troubleInService(service, env))].join(" ");
  if (!trouble)
    return {
      check,
      state: "ok",
      text: { en: `The service ${service.name} has what it needs.`, zh: `服务 ${service.name} 的环境正常。` },
    };
  return {
    check,
    state: "fail",
    text: { en: `In the service's own environment: ${trouble}`, zh: `在服务自身的环境中：${trouble}` },
    fix: {
      en: `Run ${install} again, from a shell in which Roost works.`,
      zh: `请在 Roost 能正常运行的终端里重新运行 ${install}。`,
    },
  };
}

export function checkResident(profile: Profile, resident: Status | undefined): Finding {
  const check = "resident";
  const run = (command: string): Words => {
    const line = `\`${commandFor(profile, command)}\``;
    return { en: `Run ${line}.`, zh: `请运行 ${line}。` };
  };
  if (!resident) {
    const failure = lastFailure(profile);
    const text = { en: `Roost is not running. ${failure ?? ""}`.trim(), zh: `Roost 没有在运行。${failure ?? ""}` };
    return { check, state: failure ? "fail" : "warn", text, fix: run("start") };
  }
  const { connection, pid } = resident;
  if (connection.state === "listening")
    return {
      check,
      state: "ok",
      text: { en: `Roost is listening (pid ${pid}).`, zh: `Roost 正在接收消息（pid ${pid}）。` },
    };
  const why = "problem" in connection ? connection.problem : connection.state;
  const text = { en: `Roost runs, but is not listening: ${why}`, zh: `Roost 在运行，但收不到消息：${why}` };
  return { check, state: "problem" in connection ? "fail" : "warn", text, fix: run("logs") };
}
