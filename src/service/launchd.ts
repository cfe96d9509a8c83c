import { userInfo } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type Manager, tell, type UnitFile, xml } from "./manager.ts";
import type { Service } from "./record.ts";

const NOT_LOADED = "not loaded";

/** launchd restarts a loaded agent whenever it ends, so stopping one means unloading it. */
export const launchd: Manager = {
  files: (service): UnitFile[] => [{ path: plistPath(service), text: plist(service) }],
  enable: (service): Promise<string> => tell("launchctl", "enable", target(service)),
  // Without its file it is not loaded again, whereas `launchctl disable` would be remembered for ever.
  disable: (): Promise<void> => Promise.resolve(),
  async start(service): Promise<void> {
    if ((await state(service)) === NOT_LOADED) await tell("launchctl", "bootstrap", domain(), plistPath(service));
    else await tell("launchctl", "kickstart", target(service));
  },
  async stop(service): Promise<void> {
    if ((await state(service)) === NOT_LOADED) return;
    await tell("launchctl", "bootout", target(service));
    // It returns before the agent has gone, and until then the agent cannot be loaded again.
    const deadline = Date.now() + service.stopSeconds * 1000;
    while ((await state(service)) !== NOT_LOADED && Date.now() < deadline) await sleep(200);
  },
  state,
  caveat: async (): Promise<string> => "It runs while you are logged in to this Mac's desktop and the Mac is awake.",
};

function state(service: Service): Promise<string> {
  return tell("launchctl", "print", target(service)).then(
    (report) => /^\s*state = (.+)$/m.exec(report)?.[1] ?? "loaded",
    () => NOT_LOADED,
  );
}

function plist({ name, script, env, userHome, stopSeconds }: Service): string {
  const string = (text: string): string => `<string>${xml(text)}</string>`;
  const variables = Object.entries(env).map(([key, value]) => `    <key>${key}</key>${string(value)}`);
  return `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key>${string(name)}
  <key>ProgramArguments</key>
  <array>${["/usr/bin/env", "node", script, "run"].map(string).join("")}</array>
  <key>EnvironmentVariables</key>
  <dict>
${variables.join("\n")}
  </dict>
  <key>WorkingDirectory</key>${string(userHome)}
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><true/>
  <key>ThrottleInterval</key><integer>3</integer>
  <key>ExitTimeOut</key><integer>${stopSeconds}</integer>
</dict>
</plist>
`;
}

function plistPath({ userHome, name }: Service): string {
  return join(userHome, "Library/LaunchAgents", `${name}.plist`);
}

function domain(): string {
  return `gui/${userInfo().uid}`;
}

function target({ name }: Service): string {
  return `${domain()}/${name}`;
}
