import { userInfo } from "node:os";
import { join } from "node:path";
import { type Manager, tell, type UnitFile } from "./manager.ts";
import type { Service } from "./record.ts";

export const systemd: Manager = {
  files: (service): UnitFile[] => [
    { path: join(service.userHome, ".config/systemd/user", unitName(service)), text: unit(service) },
  ],
  async enable(service): Promise<void> {
    await systemctl("daemon-reload");
    await systemctl("enable", unitName(service));
  },
  disable: (service): Promise<string> => systemctl("disable", unitName(service)),
  start: (service): Promise<string> => systemctl("start", unitName(service)),
  stop: (service): Promise<string> => systemctl("stop", unitName(service)),
  state: (service): Promise<string> => systemctl("show", "--property=SubState", "--value", unitName(service)),
  async caveat(): Promise<string | undefined> {
    const lingers = await tell("loginctl", "show-user", userInfo().username, "--property=Linger").catch(() => "");
    if (lingers === "Linger=yes") return undefined;
    return "It runs only while you are logged in. `loginctl enable-linger` keeps it running, and starts it at boot.";
  },
};

function unit({ env, script, stopSeconds }: Service): string {
  const variables = Object.entries(env).map(([name, value]) => `Environment=${quoted(`${name}=${value}`)}`);
  return `[Unit]
Description=Roost (profile ${env.ROOST_PROFILE})
# Never give up, however often it ends.
StartLimitIntervalSec=0

[Service]
ExecStart=/usr/bin/env node ${quoted(script).replaceAll("$", () => "$$")} run
${variables.join("\n")}
Restart=always
RestartSec=3
# The signal goes to Roost alone, which lets its children finish their work.
KillMode=mixed
TimeoutStopSec=${stopSeconds}

[Install]
WantedBy=default.target
`;
}

/** systemd reads C escapes inside quotes, and gives % a meaning of its own. */
function quoted(text: string): string {
  return JSON.stringify(text).replaceAll("%", "%%");
}

function unitName({ name }: Service): string {
  return `${name}.service`;
}

function systemctl(...args: string[]): Promise<string> {
  return tell("systemctl", "--user", ...args);
}
