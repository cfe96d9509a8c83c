import { userInfo } from "node:os";
import { join } from "node:path";
import { type Manager, tell, type UnitFile, xml } from "./manager.ts";
import type { Service } from "./record.ts";

/** A task has no environment of its own and is not restarted when its program ends, so a script sees to both. */
export const schtasks: Manager = {
  files: (service): UnitFile[] => [
    { path: taskPath(service), text: task(service), encoding: "utf16le" },
    { path: scriptPath(service), text: script(service) },
  ],
  enable: (service): Promise<string> =>
    tell("schtasks", "/Create", "/F", "/TN", service.name, "/XML", taskPath(service)),
  disable: ({ name }): Promise<string> => tell("schtasks", "/Delete", "/F", "/TN", name),
  start: ({ name }): Promise<string> => tell("schtasks", "/Run", "/TN", name),
  stop: ({ name }): Promise<string> => tell("schtasks", "/End", "/TN", name),
  async state({ name }): Promise<string> {
    const row = await tell("schtasks", "/Query", "/TN", name, "/FO", "CSV", "/NH");
    return /"([^"]*)"$/.exec(row)?.[1] ?? row;
  },
  caveat: async (): Promise<string> => "It runs while you are logged on.",
};

function script({ env, script: entry }: Service): string {
  const literal = (text: string): string => `"${text.replaceAll('"', "").replaceAll("%", "%%")}"`;
  return [
    "@echo off",
    "chcp 65001 >nul",
    ...Object.entries(env).map(([name, value]) => `set ${literal(`${name}=${value}`)}`),
    ":again",
    `node.exe ${literal(entry)} run`,
    // `timeout` refuses to run without a keyboard.
    "ping -n 4 127.0.0.1 >nul",
    "goto again",
    "",
  ].join("\r\n");
}

function task(service: Service): string {
  const user = xml([process.env.USERDOMAIN, userInfo().username].filter(Boolean).join("\\"));
  return `<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <Triggers><LogonTrigger><UserId>${user}</UserId></LogonTrigger></Triggers>
  <Principals>
    <Principal id="User">
      <UserId>${user}</UserId><LogonType>InteractiveToken</LogonType><RunLevel>LeastPrivilege</RunLevel>
    </Principal>
  </Principals>
  <Settings>
    <MultipleInstancesPolicy>IgnoreNew</MultipleInstancesPolicy>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
  </Settings>
  <Actions Context="User">
    <Exec>
      <Command>conhost.exe</Command>
      <Arguments>--headless cmd.exe /d /c service.cmd</Arguments>
      <WorkingDirectory>${xml(service.folder)}</WorkingDirectory>
    </Exec>
  </Actions>
</Task>
`;
}

function taskPath({ folder }: Service): string {
  return join(folder, "task.xml");
}

function scriptPath({ folder }: Service): string {
  return join(folder, "service.cmd");
}
